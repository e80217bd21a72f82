"""What goes into and out of each cluster, and what is left between them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from graphstat.analyses.clusters.clustering import Boundary, BoundaryTensor, LeftOut
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Reason
from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.graph import Node
from graphstat.ir.shape import Dims

_IDLE = {"Const", "Identity", "IdentityN", "NoOp"}


class Surroundings(NamedTuple):
    """The nodes that lead to a cluster, and those that a cluster leads to, within one turn of any loop."""

    before: set[str]
    after: set[str]

    @classmethod
    def of(cls, flow: Dataflow, cluster_of: Mapping[str, str]) -> "Surroundings":
        clustered = [number for number, node in enumerate(flow.nodes) if node.name in cluster_of]
        reached = (walk(flow.forward_digraph, clustered) for walk in (walks.ancestors, walks.descendants))
        return cls(*({flow.nodes[number].name for number in numbers} for numbers in reached))

    def is_between(self, name: str) -> bool:
        return name in self.before and name in self.after


def find_boundaries(
    prediction: Prediction, names: Iterable[str], shape_of: Callable[[Node, int], Dims]
) -> tuple[Boundary, ...]:
    flow, clusters = prediction.flow, prediction.clusters_by_number()
    inputs: dict[str | None, dict[BoundaryTensor, None]] = defaultdict(dict)
    outputs: dict[str | None, dict[BoundaryTensor, None]] = defaultdict(dict)
    devices, working = defaultdict(set), defaultdict(list)
    for number, cluster in enumerate(clusters):
        devices[cluster].add(prediction.device_of(number))
        if flow.nodes[number].op not in _IDLE:
            working[cluster].append(flow.nodes[number].name)
        for output in flow.inputs[number]:
            if output and clusters[output[0]] != cluster:
                source, port = output[0], output[1] or 0
                dtype, shape = flow.output_dtype((source, port)).name, shape_of(flow.nodes[source], port)
                tensor = BoundaryTensor(flow.tensor_name((source, port)), dtype, shape)
                inputs[cluster][tensor] = outputs[clusters[source]][tensor] = None
    boundaries = []
    for name in dict.fromkeys(names):
        if devices[name]:
            device = min(devices[name], key=lambda device: (device.kind == "CPU", device))
            scope = _main_scope(working[name])
            boundaries.append(Boundary(name, str(device), tuple(inputs[name]), tuple(outputs[name]), scope))
    return tuple(boundaries)


def _main_scope(names: Sequence[str]) -> str | None:
    counts = Counter(scope for name in names for scope in accumulate(name.split("/")[:-1], "{}/{}".format))
    return max((scope for scope, count in counts.items() if 2 * count > len(names)), key=len, default=None)


def group_left_out(prediction: Prediction, surroundings: Surroundings) -> tuple[LeftOut, ...]:
    """Those that split clusters come first. Among them, a group that is merely too small comes after the causes."""
    groups = defaultdict(list)
    for node in prediction.flow.nodes:
        if node.name in prediction.exclusions and node.name not in prediction.implied:
            groups[prediction.exclusions[node.name].reason.value, node.op].append(node.name)
    rows = []
    for (reason, op), names in groups.items():
        between = list(filter(surroundings.is_between, names))
        rows.append(LeftOut(reason, op, len(names), len(between), (between or names)[0]))

    def rank(row: LeftOut) -> tuple[object, ...]:
        return not row.between_clusters, row.reason == Reason.TOO_SMALL, -row.between_clusters, -row.nodes, row.op

    return tuple(sorted(rows, key=rank))
