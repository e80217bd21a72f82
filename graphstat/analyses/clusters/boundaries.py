"""What goes into and out of each cluster, and which of it makes XLA compile the cluster again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from graphstat.analyses.clusters.clustering import Boundary, BoundaryTensor
from graphstat.analyses.clusters.constant_inputs import ConstantInputs
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.shapes.added_nodes import fact_of
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Output
from graphstat.ir.polynomial import BATCH, Polynomial, names_in
from graphstat.ir.sizes import to_dims, to_formulas
from graphstat.ops.facts import Fact, Ratio, Value
from graphstat.ops.families import CONSTANTS, INPUTS, MERGES
from graphstat.ops.kernels import xla_facts

_IDLE = {"Const", "Identity", "IdentityN", "NoOp"}


def find_boundaries(
    flows: Dataflows, prediction: Prediction, names: Iterable[str], shapes: BodyShapes
) -> tuple[Boundary, ...]:
    flow, clusters = prediction.flow, prediction.clusters_by_number()
    inputs: dict[str | None, dict[Output, None]] = defaultdict(dict)
    outputs: dict[str | None, dict[Output, None]] = defaultdict(dict)
    devices, working = defaultdict(set), defaultdict(list)
    for number, cluster in enumerate(clusters):
        devices[cluster].add(prediction.device_of(number))
        if flow.nodes[number].op not in _IDLE:
            working[cluster].append(flow.nodes[number].name)
        for output in flow.inputs[number]:
            if output and clusters[output[0]] != cluster:
                source, port = output[0], output[1] or 0
                inputs[cluster][source, port] = outputs[clusters[source]][source, port] = None
    constants = ConstantInputs(flows).entering(flow, clusters)
    describe = cache(_Tensors(prediction, shapes).describe)
    boundaries = []
    for name in dict.fromkeys(names):
        if devices[name]:
            device = min(devices[name], key=lambda device: (device.kind == "CPU", device))
            taken = tuple(describe(output, (name, output) in constants) for output in inputs[name])
            given = tuple(describe(output, False) for output in outputs[name])
            sizes = _in_order(size for tensor in taken for size in tensor.sizes)
            boundaries.append(Boundary(name, str(device), taken, given, main_scope(working[name]), sizes))
    return tuple(boundaries)


def main_scope(names: Sequence[str]) -> str | None:
    counts = Counter(scope for name in names for scope in accumulate(name.split("/")[:-1], "{}/{}".format))
    return max((scope for scope, count in counts.items() if 2 * count > len(names)), key=len, default=None)


class _Dependence(NamedTuple):
    sizes: frozenset[str] = frozenset()
    has_others: bool = False
    """It changes with something that has no name, such as an input's values."""


_ON_OTHERS = _Dependence(has_others=True)


class _Tensors:
    def __init__(self, prediction: Prediction, shapes: BodyShapes) -> None:
        self._prediction, self._flow, self._shapes = prediction, prediction.flow, shapes

    def describe(self, output: Output, is_constant: bool) -> BoundaryTensor:
        flow, shape = self._flow, self._fact(output).value_shape
        tensor = BoundaryTensor(flow.tensor_name(output), flow.output_dtype(output).name, to_dims(shape))
        of_shape = _dependence(shape)
        of_value = self._value_dependence(output) if is_constant else _Dependence()
        return replace(
            tensor,
            dims=to_formulas(shape),
            sizes=_in_order(of_shape.sizes | of_value.sizes),
            value_varies=of_value != _Dependence(),
            has_other_causes=of_shape.has_others or of_value.has_others,
        )

    def _fact(self, output: Output) -> Fact:
        node = self._flow.nodes[output[0]]
        length = self._prediction.index_lengths.get(node.name)
        return fact_of(self._shapes, node, output[1] or 0) if length is None else Fact((length,))

    def _value_dependence(self, start: Output) -> _Dependence:
        """Inference follows only small tensors through some ops. Any other depends on all that it is made from."""
        flow, sizes = self._flow, set[str]()
        pending, seen = [start], {start}
        for output in pending:  # which grow
            found = self._own_dependence(output)
            if found is None:
                fresh = set(flow.data_inputs(output[0])) - seen
                pending += fresh
                seen |= fresh
            elif found.has_others:
                return found
            else:
                sizes |= found.sizes
        return _Dependence(frozenset(sizes))

    def _own_dependence(self, output: Output) -> _Dependence | None:
        """None if it is that of the node's inputs."""
        flow, number = self._flow, output[0]
        node, spec = flow.nodes[number], flow.operations[number].spec
        if node.kind in CONSTANTS:
            return _Dependence()
        if not (followed := _dependence(self._fact(output).values)).has_others:
            return followed
        if xla_facts(node.op).reads_only_shapes:
            shapes = [self._fact(source).value_shape for source in flow.data_inputs(number)]
            return _ON_OTHERS if None in shapes else _dependence([size for own in shapes for size in own or ()])
        is_opaque = spec is None or spec.is_stateful or node.kind in INPUTS or node.kind in MERGES
        return _ON_OTHERS if is_opaque else None


def _dependence(values: Sequence[Value] | None) -> _Dependence:
    """Of a shape, or of a tensor's values."""
    if values is None:
        return _ON_OTHERS
    counts = [value.numerator if isinstance(value, Ratio) else value for value in values]
    names = frozenset(name for count in counts if isinstance(count, Polynomial) for name in names_in(count))
    return _Dependence(names, any(isinstance(count, str | None) for count in counts))


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names), key=lambda name: (name != BATCH, name)))
