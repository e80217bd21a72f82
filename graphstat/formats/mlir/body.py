"""Ops to nodes. A value becomes the name of the node's output that gives it.

A region that runs once, where it stands, is flattened into the body around it. Any other becomes a function of its own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from graphstat.formats.mlir.constants import quantized
from graphstat.formats.mlir.dialects import RUN_IN_PLACE, is_terminator
from graphstat.formats.mlir.locations import Locations
from graphstat.formats.mlir.result_types import FROM_TERMINATOR
from graphstat.formats.mlir.shardings import Meshes, with_manual_tiles, with_result_shardings
from graphstat.formats.mlir.syntax import Argument, Block, Form, Op, Region, new_form, shared
from graphstat.formats.mlir.types import UNKNOWN
from graphstat.formats.names import UniqueNames
from graphstat.ir.attrs import NO_ATTRS, Attrs, AttrValue, many, one, text
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import BLOCK, SUCCESSORS, Function, Node, TensorType
from graphstat.ir.op import ArgSpec, OpSpec
from graphstat.ir.shape import Shape
from graphstat.ir.tensor import Tensor
from graphstat.ops.families import MANUAL_COMPUTATION, MERGES, STRUCTURE, WHILES

_TPU_MARKS = ("_replication_info", "_tpu_replicate")


class Body:
    def __init__(self, name: str, locations: Locations, function_names: UniqueNames, meshes: Meshes) -> None:
        self.name = name
        self.nodes: list[Node] = []
        self.node_names = UniqueNames()
        self._locations, self._function_names, self._meshes = locations, function_names, meshes
        self._arguments: list[Node] = []
        self._values: dict[str, str] = {}
        """From a value to the input that reads it: `x`, `x:1`, or `^x` for one that only orders."""
        self._types: dict[str, TensorType] = {}
        self._early: list[tuple[int, Sequence[str]]] = []
        """The nodes that read a value which isn't defined yet, each with its operands."""
        self._returned: Sequence[str] = ()
        self._result_attrs: Sequence[Attrs] = ()
        self._handed_on: Sequence[str] = ()
        self._effects: list[str] = []

    def add_region(self, region: Region) -> None:
        """As a function's whole body."""
        for argument in region.arguments:
            self._add_argument(argument)
        blocks = [Block("^", (), list(region.ops)), *region.later_blocks]
        if region.later_blocks:
            self._add_blocks(blocks)
        else:
            self.add_ops(region.ops)
        returns = [own.ops[-1] for own in blocks if own.ops and is_terminator(own.ops[-1].form.name)]
        self._returned, self._result_attrs = returns[-1].operands if returns else (), region.result_attrs

    def _add_blocks(self, blocks: Sequence[Block]) -> None:
        """A block's arguments are outputs of the first branch that leads to it."""
        unreached = {block.label.encode(): block.arguments for block in blocks}
        for label, _, ops in filter(attrgetter("ops"), blocks):
            marks, last = {BLOCK: (self.name.encode(), label.encode())}, ops[-1]
            self.add_ops(ops[:-1], marks=marks)
            successors = many(last.form.attrs.get(SUCCESSORS), bytes) or ()
            passed = [argument for successor in successors for argument in unreached.pop(successor, ())]
            types = (*(last.form.types or ()), *(argument.type for argument in passed))
            name = self._add(new_form(last.form.name, {**marks, **last.form.attrs}, types), last, last.operands, marks)
            self._define([*last.results, *(argument.value for argument in passed)], name, types)
            self._effects.append(name)

    def _add_argument(self, argument: Argument) -> None:
        value, kind = argument.value, argument.type
        if kind.is_control:
            self._values[value] = ""
            return
        attrs = {key.removeprefix("tf.") if key.startswith("tf._") else key: own for key, own in argument.attrs.items()}
        name = self._claim(text(attrs.get("tfg.name")) or self._locations.name(argument.location) or value)
        attrs |= {"T": kind.dtype, "index": len(self._arguments), **_handle_attrs(kind)}
        self._arguments.append(Node(name, "_Arg", (), "", self._meshes.added_to(attrs), (kind,)))
        self._values |= {value: name, f"{value}.ctl": f"^{name}"}
        self._types[value] = kind

    def _claim(self, wanted: str) -> str:
        """A colon or a caret would read as part of an input."""
        return self.node_names.claim(wanted.replace(":", "_").lstrip("^") or "_")

    def add_ops(self, ops: Iterable[Op], waits: Sequence[str] = (), marks: Attrs = NO_ATTRS) -> None:
        """Each also gets the operands `waits`, and the attrs `marks`."""
        for op in ops:
            form = op.form
            if form.wrapped:
                self._add_wrapped(op, form.wrapped, waits, marks)
            elif form.name in RUN_IN_PLACE and not any(region.later_blocks for region in op.regions):
                self._add_flattened(op, waits, marks)
            else:
                name = self._add(form, op, [*op.operands, *waits] if waits else op.operands, marks)
                self._define(op.results, name, form.types or ())

    def _add(self, form: Form, op: Op, operands: Sequence[str], marks: Attrs) -> str:
        attrs, types = self._meshes.added_to(form.attrs), form.types or ()
        stated = attrs.get("_mlir_name") or attrs.get("sym_name")
        if op.location or stated or not op.results:
            unlocated = op.results[0] if op.results else form.name
            name = self._claim(text(stated) or self._locations.name(op.location) or unlocated)
        else:
            name = self.node_names.claim(op.results[0])
        regions: tuple[Function, ...] = ()
        if op.regions:
            regions, captured = self._nested(f"{self.name}/{name}".lstrip("/"), form.common.kind, op.regions)
            operands = [*operands, *captured]
        if (marks and form.common.kind not in STRUCTURE) or (types and types[0].contents):
            attrs = shared({**marks, **(_handle_attrs(types[0]) if types else {}), **attrs})
        if types and "!quant" in (types[0].written or "") and isinstance(value := attrs.get("value"), Tensor):
            attrs = {**attrs, "value": quantized(value, types[0])}
        if not types and not is_terminator(form.name):
            self._effects.append(name)
        device = attrs.get("device") or attrs.get("_mlir_device")
        inputs = self._inputs(operands) if operands else ()
        placed = (text(device) or "") if device else ""
        common = with_manual_tiles(attrs) if form.common.kind == MANUAL_COMPUTATION else form.common
        if op.location and (line := self._locations.line(op.location)):
            common = common._replace(location=line)
        self.nodes.append(Node(name, form.name, inputs, placed, attrs, types, regions, common=common))
        return name

    def _inputs(self, operands: Sequence[str]) -> tuple[str, ...]:
        """For the node that is added next."""
        try:
            return _data_first(list(map(self._values.__getitem__, operands)))
        except KeyError:
            self._early.append((len(self.nodes), operands))
            return ()

    def _define(self, results: Sequence[str], name: str, types: Sequence[TensorType]) -> None:
        values, known_types = self._values, self._types
        for port, value in enumerate(results[: len(types)]):
            known_types[value] = kind = types[port]
            values[value] = "^" + name if kind.is_control else f"{name}:{port}" if port else name

    def _add_wrapped(self, op: Op, inner: Form, waits: Sequence[str], marks: Attrs) -> None:
        """The island's consumers read the op that it wraps."""
        form, types = op.form, op.form.types or ()
        own = form.own_operands
        operands = [*op.operands[own:], *op.operands[:own], *waits] if own or waits else op.operands
        name = self._add(inner, op, operands, marks)
        self._define(op.results, name, types)
        island = self.node_names.claim(f"{name}/island")
        self.nodes.append(Node(island, form.name, (f"^{name}",), "", form.attrs, types, common=form.common))

    def _add_flattened(self, op: Op, waits: Sequence[str], marks: Attrs) -> None:
        """Its consumers read what its regions yield."""
        form, first = op.form, len(self.nodes)
        name = self._claim(self._locations.name(op.location) or next(iter(op.results), form.name))
        if form.name == "tf_device.cluster":
            tpu_marks = {key: form.attrs[key] for key in _TPU_MARKS if key in form.attrs}
            marks = {**marks, **(tpu_marks or {"_xla_compile_id": name.encode()})}
        elif form.name == "tf_device.launch":
            marks = {**marks, "device": form.attrs.get("device")}
        ordering = [operand for operand in op.operands if self._values.get(operand, "").startswith("^")]
        yielded: list[str] = []
        for region in op.regions:
            self._bind(region.arguments, op.operands, one(form.attrs.get("n"), int) or 1)
            self.add_ops(region.ops, [*waits, *ordering], marks)
            yielded += region.ops[-1].operands if region.ops and is_terminator(region.ops[-1].form.name) else ()
        if form.name == "tfg.graph":  # whose ops come in any order, and whose values no other graph sees
            self.resolve_early()
            self._values.clear()
        self._effects += [own[1:] for value in yielded if (own := self._values.get(value, "")).startswith("^")]
        copies = min(one(form.attrs.get("n"), int) or 1, len(op.results) or 1)
        data = [value for value in yielded if not self._types.get(value, UNKNOWN).is_control for _ in range(copies)]
        types = form.types
        if types is None:
            controls = (TensorType(DType(None), Shape(None), own) for own in FROM_TERMINATOR.get(form.name, ()))
            types = (*(self._types.get(value, UNKNOWN) for value in data), *controls)
        done = [f"^{node.name}" for node in self.nodes[first:] if not node.result_types and node.kind not in STRUCTURE]
        inputs = self._inputs([*data[::copies], *ordering])
        attrs = self._meshes.added_to(form.attrs)
        self.nodes.append(Node(name, form.name, (*inputs, *done), "", attrs, types, common=form.common))
        sources = [self._values.get(value) for value in data]
        self._define(op.results, name, types)
        self._values |= {result: source for result, source in zip(op.results, sources, strict=False) if source}

    def _bind(self, arguments: Sequence[Argument], operands: Sequence[str], replicas: int) -> None:
        """A flattened region's argument is the operand that it stands for: of several replicas, one."""
        for position, argument in enumerate(arguments):
            written = argument.location.removeprefix("as ")
            slot = int(written) if written.isdigit() else min(position * replicas, len(operands) - 1)
            if 0 <= slot < len(operands) and operands[slot] in self._values:
                self._values[argument.value], self._types[argument.value] = self._values[operands[slot]], argument.type

    def _nested(self, scope: str, kind: str, regions: Sequence[Region]) -> tuple[tuple[Function, ...], list[str]]:
        """Each gets, as its last arguments, the outer values that any of them reads. Those are returned too."""
        bodies = []
        for position, region in enumerate(regions):
            name = self._function_names.claim(f"{scope}/region_{position}")
            bodies.append(Body(name, self._locations, self._function_names, self._meshes))
            bodies[-1].add_region(region)
        captured = list(dict.fromkeys(value for body in bodies for value in body.undefined()))
        for body in bodies:
            own = body._values
            body._values = {}
            for value in captured:
                body._add_argument(Argument(value, self._types.get(value, UNKNOWN), NO_ATTRS))
            outer = [body._values[value] for value in captured]
            body._values |= own
            # A loop hands on what it only reads, as one with functions does.
            body._handed_on = outer if kind in WHILES and body is bodies[-1] else []
        return tuple(body.to_function(NO_ATTRS) for body in bodies), captured

    def undefined(self) -> list[str]:
        return [operand for _, operands in self._early for operand in operands if operand not in self._values]

    def resolve_early(self) -> None:
        """A value that is still undefined stays as it is written, and so is a missing input."""
        for number, operands in self._early:
            inputs = _data_first([self._values.get(operand, operand) for operand in operands])
            self.nodes[number] = replace(self.nodes[number], inputs=(*inputs, *self.nodes[number].inputs))
        self._early.clear()

    def to_function(self, attrs: Attrs) -> Function:
        self.resolve_early()
        _close_loops(self.nodes)
        returned = [(self._values.get(value, value), self._types.get(value, UNKNOWN)) for value in self._returned]
        returned += [(source, UNKNOWN) for source in self._handed_on]
        results = [(source, kind) for source, kind in returned if source and not source.startswith("^")]
        waits = [source[1:] for source, _ in returned if source.startswith("^")]
        sources = [source for source, _ in returned]
        inputs = tuple(ArgSpec(node.name, one(node.attrs["T"], DType)) for node in self._arguments)
        outputs = tuple(ArgSpec(f"result_{n}", kind.dtype) for n, (_, kind) in enumerate(results))
        return Function(
            spec=OpSpec(self.name, inputs, outputs, (), NO_ATTRS),
            nodes=with_result_shardings(self.nodes, sources, self._result_attrs, self._meshes),
            arguments=with_result_shardings(self._arguments, sources, self._result_attrs, self._meshes),
            returns={arg.name: source for arg, (source, _) in zip(outputs, results, strict=True)},
            control_returns=tuple(dict.fromkeys([*self._effects, *waits])),
            attrs=attrs,
        )


def _data_first(inputs: list[str]) -> tuple[str, ...]:
    joined = " ".join(inputs)
    if "^" not in joined and all(inputs):
        return tuple(inputs)
    return (*(own for own in inputs if own and own[0] != "^"), *dict.fromkeys(own for own in inputs if own[:1] == "^"))


def _close_loops(nodes: list[Node]) -> None:
    """tf_executor splits a NextIteration in two, joined by a token. Its first half gets the value that comes round."""
    halves = [node.inputs for node in nodes if node.op == "tf_executor.NextIteration.Sink" and len(node.inputs) > 1]
    rounds = {token.removesuffix(":1"): tuple(inputs) for token, *inputs in halves}
    merged = {written for node in (nodes if rounds else ()) if node.kind in MERGES for written in node.inputs}
    for number, node in enumerate(nodes if rounds else ()):
        if node.name in rounds and node.name in merged:
            nodes[number] = replace(node, inputs=rounds[node.name])


def _handle_attrs(kind: TensorType) -> dict[str, AttrValue]:
    """What is behind a resource, as a GraphDef states it."""
    return {"_handle_dtypes": (kind.contents.dtype,), "_handle_shapes": (kind.contents.shape,)} if kind.contents else {}
