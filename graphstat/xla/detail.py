"""What goes into and out of each cluster, and what is left between them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from graphstat.model.shape import Dims
from graphstat.xla.compare import Difference
from graphstat.xla.reasons import Reason
from graphstat.xla.work import WorkGraph, WorkNode


@dataclass(frozen=True, slots=True)
class BoundaryTensor:
    name: str
    dtype: str | None
    shape: Dims

    @property
    def varies(self) -> bool:
        """XLA compiles a cluster again for each new shape of an input."""
        return self.shape is None or None in self.shape


@dataclass(frozen=True, slots=True)
class Boundary:
    cluster: str
    device: str
    inputs: tuple[BoundaryTensor, ...]
    outputs: tuple[BoundaryTensor, ...]


@dataclass(frozen=True, slots=True)
class LeftOut:
    """The unclustered nodes that share a reason and an op."""

    reason: str
    op: str
    nodes: int
    between_clusters: int
    """How many of them lie on a path from one cluster to another."""
    example: str


@dataclass(frozen=True, slots=True)
class ClusterDetail:
    boundaries: tuple[Boundary, ...]
    left_out: tuple[LeftOut, ...]
    differences: tuple[Difference, ...] | None
    """None unless marks were compared with a prediction."""


def find_boundaries(
    work: WorkGraph, clusters: Iterable[str], shape_of: Callable[[WorkNode, int], Dims]
) -> tuple[Boundary, ...]:
    inputs: dict[str | None, dict[tuple[WorkNode, int], None]] = defaultdict(dict)
    outputs: dict[str | None, dict[tuple[WorkNode, int], None]] = defaultdict(dict)
    devices = defaultdict(set)
    for node in work.nodes:
        devices[node.cluster].add(node.device)
        for tensor in node.inputs:
            if tensor[0].cluster != node.cluster:
                inputs[node.cluster][tensor] = outputs[tensor[0].cluster][tensor] = None

    def described(tensors: Iterable[tuple[WorkNode, int]]) -> tuple[BoundaryTensor, ...]:
        return tuple(
            BoundaryTensor(f"{n.name}:{port}", n.output_dtype(port).name, shape_of(n, port)) for n, port in tensors
        )

    return tuple(
        Boundary(
            name,
            str(min(devices[name], key=lambda device: (device.kind == "CPU", device))),
            described(inputs[name]),
            described(outputs[name]),
        )
        for name in dict.fromkeys(clusters)
        if devices[name]
    )


def group_left_out(work: WorkGraph) -> tuple[LeftOut, ...]:
    """Those that split clusters come first, and of those, the causes before the scraps between them."""
    after: set[WorkNode] = set()
    before: set[WorkNode] = set()
    for node in work.nodes:
        if any(source.cluster or source in after for source in node.forward_sources):
            after.add(node)
    for node in reversed(work.nodes):
        if node.cluster or node in before:
            before.update(node.forward_sources)
    between = after & before
    groups = defaultdict(list)
    for node in work.nodes:
        if node.verdict and not node.is_implied:
            groups[node.verdict.reason.value, node.op].append(node)
    rows = []
    for (reason, op), nodes in groups.items():
        splitting = [node for node in nodes if node in between]
        rows.append(LeftOut(reason, op, len(nodes), len(splitting), (splitting or nodes)[0].name))

    def rank(row: LeftOut) -> tuple[object, ...]:
        return not row.between_clusters, row.reason == Reason.TOO_SMALL, -row.between_clusters, -row.nodes, row.op

    return tuple(sorted(rows, key=rank))
