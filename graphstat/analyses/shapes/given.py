"""What the user says about a graph's inputs, and what else is known of them before any rule runs."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial

from graphstat.analyses.shapes.engine import Adjustment, BodyShapes, Facts
from graphstat.analyses.shapes.names import Binding, Dimension
from graphstat.analyses.shapes.variables import shape_as_read
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lookup import find_nodes
from graphstat.ir.graph import Graph, Signature, TensorRef
from graphstat.ir.polynomial import Count, Polynomial
from graphstat.ir.sizes import Contradiction, format_sizes, merge
from graphstat.ops.facts import Fact, HandleData, InputChange, with_identities
from graphstat.ops.families import INPUTS
from graphstat.options import GivenShape


class GivenShapes:
    def __init__(
        self,
        flows: Dataflows,
        inputs: Mapping[str, GivenShape],
        function: str | None,
        signature: Signature | None,
        binding: Binding,
    ) -> None:
        self._flows, self._function, self.binding = flows, function, binding
        self._shapes: dict[tuple[str | None, int], dict[int, GivenShape]] = {}
        self._keys = _input_keys(flows.graph, signature)
        self.changed: set[tuple[str | None, int, int]] = set()
        """The function, node and port of each tensor whose shape the user set."""
        self.met: dict[Dimension, None] = {}
        """The open sizes so far."""
        self.first_axes: dict[tuple[str | None, int], Dimension] = {}
        """By function and node, those that are taken for the batch."""
        self.diagnostics: dict[Diagnostic, None] = {}
        for written, shape in inputs.items():
            for flow, number, port in map(self._find, self._tensors_meant(written, signature)):
                self._shapes.setdefault((flow.name, number), {})[port] = shape

    def _tensors_meant(self, written: str, signature: Signature | None) -> list[str]:
        """A key of the chosen signature comes before a node's name. Other signatures with the same input follow it."""
        flows, name = self._flows, TensorRef.parse(written).node
        keyed = [tensor for own in flows.graph.signatures for tensor in own.inputs if tensor.key == written]
        chosen = next((tensor for tensor in keyed if signature and tensor in signature.inputs), None)
        if self._function and name in flows[self._function].index:
            return [written]
        if chosen:
            return [tensor.name for tensor in keyed if (tensor.dtype, tensor.shape) == (chosen.dtype, chosen.shape)]
        return [keyed[0].name if keyed and name not in flows[None].index else written]

    def _find(self, written: str) -> tuple[Dataflow, int, int]:
        flows, name = self._flows, TensorRef.parse(written).node
        inside = self._function if name in flows[self._function].index else None
        flow, (number,) = find_nodes(flows, [written], inside)
        port = 0 if written in flow.index else TensorRef.parse(written).port or 0
        if port >= len(flow.output_dtypes(number)):
            raise GraphstatError(f"{shorten(flow.nodes[number].name)} has no output {port}.")
        return flow, number, port

    def adjustments(self, flow: Dataflow, *, is_entry: bool) -> dict[int, Adjustment]:
        """`is_entry` is for a body whose inputs come from outside, not from a call."""
        numbers = {number for name, number in self._shapes if name == flow.name}
        if is_entry or flow.name in (None, self._function):
            numbers.update(flow.numbers_of(INPUTS))
        return dict.fromkeys(numbers, partial(self._adjust, is_entry))

    def _adjust(self, is_entry: bool, body: BodyShapes, number: int, facts: Facts) -> Facts:
        flow, adjusted = body.flow, []
        for port, (fact, dtype) in enumerate(zip(facts, flow.output_dtypes(number), strict=True)):
            name = flow.tensor_name((number, port))
            if (shape := self._shapes.get((flow.name, number), {}).get(port)) is not None:
                fact = self._with_shape(name, fact, tuple(self._user_size(name, *each) for each in enumerate(shape)))
                self.changed.add((flow.name, number, port))
            if flow.name in (None, self._function) and flow.nodes[number].kind in INPUTS and fact.shape:
                fact = self._with_open_sizes(flow, (number, port), fact, shape or ())
            if is_entry and dtype.name == "resource" and fact.contents is None:
                as_read = shape_as_read(self._flows, flow, number)
                fact = fact if as_read is None else fact._replace(contents=HandleData((as_read,)))
            # In a function a name would stand for different sizes in different calls, and in a loop in different turns.
            if flow.name is None and fact.shape and not flow.controls[number] and not _is_in_loop(flow, number):
                fact = with_identities(fact, name)
            adjusted.append(fact)
        return tuple(adjusted)

    def _key(self, tensor: str) -> str:
        return self._keys.get(tensor, tensor.removesuffix(":0"))

    def _user_size(self, tensor: str, axis: int, size: int | str | None) -> Count | None:
        if not isinstance(size, str):
            return size
        dimension = Dimension(size, f"{self._key(tensor)}:{axis}", "user")
        self.met[dimension] = None
        return self.binding.size_of(dimension)

    def _with_open_sizes(self, flow: Dataflow, output: tuple[int, int], fact: Fact, given: GivenShape) -> Fact:
        key, sizes = self._key(flow.tensor_name(output)), list(fact.shape or ())
        for axis in (axis for axis, size in enumerate(sizes) if size is None and not any(given[axis : axis + 1])):
            is_first = axis == 0 and key not in self._ragged_keys
            name = self.binding.names.at((key, axis), f"{key}_{axis}")
            dimension = Dimension(name, f"{key}:{axis}", "first" if is_first else "input")
            self.met[dimension] = None
            if is_first:
                self.first_axes[flow.name, output[0]] = dimension
            sizes[axis] = self.binding.size_of(dimension)
            if self.binding.has_value(dimension):
                self.changed.add((flow.name, *output))
                fact = fact._replace(input_change=max(fact.input_change, InputChange.REFINED))
        return fact._replace(shape=tuple(sizes))

    @cached_property
    def _ragged_keys(self) -> set[str]:
        """A signature takes a ragged tensor `x` as its values, `x`, and its row splits, `x_1`. Neither is a batch."""
        graph = self._flows.graph
        tensors = [tensor for signature in graph.signatures for tensor in signature.inputs]
        vectors = {own.key for own in tensors if own.shape == (None,) and own.dtype in ("int32", "int64")}
        values = {own.key for own in tensors if f"{own.key}_1" in vectors}
        if not values or not any("Ragged" in node.name for _, nodes in graph.bodies() for node in nodes):
            return set()
        return values | {key for key in vectors if key.rpartition("_")[0] in values}

    def _with_shape(self, name: str, fact: Fact, shape: tuple[Count | None, ...]) -> Fact:
        pairs = zip(fact.shape or (), shape, strict=False)
        with suppress(Contradiction):
            if not any(isinstance(old, int) and isinstance(new, Polynomial) for old, new in pairs):
                change = max(fact.input_change, InputChange.REFINED)
                return fact._replace(shape=merge(shape, fact.shape), input_change=change)
        stated, given = format_sizes(fact.shape), format_sizes(shape)
        self.diagnostics[diagnostic("overridden-shape", name, stated, given)] = None
        return Fact(shape, input_change=InputChange.OVERRIDDEN)


def _input_keys(graph: Graph, chosen: Signature | None) -> dict[str, str]:
    """By tensor. An input of another signature shares its key with the chosen one's if the two are alike."""
    keys, declared = dict[str, str](), dict[str, object]()
    for signature in sorted(graph.signatures, key=lambda own: own != chosen):
        for tensor in signature.inputs:
            is_alike = declared.setdefault(tensor.key, (tensor.dtype, tensor.shape)) == (tensor.dtype, tensor.shape)
            name, port, _ = TensorRef.parse(tensor.name)
            keys.setdefault(f"{name}:{port}", tensor.key if is_alike else f"{signature.key}/{tensor.key}")
    return keys


def _is_in_loop(flow: Dataflow, number: int) -> bool:
    """Whether it may be: a queue or an iterator is in none if its handle comes straight from a source."""
    return any(flow.predecessors[source] for source in flow.predecessors[number])
