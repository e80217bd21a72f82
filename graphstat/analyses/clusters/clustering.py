"""The answer about clusters, whether it was read or predicted."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from graphstat.diagnostics import Diagnosed, Diagnostic
from graphstat.ir.graph import Node
from graphstat.ir.shape import Dims, Formulas

if TYPE_CHECKING:
    from graphstat.analyses.shapes.names import Dimension


@dataclass(frozen=True, slots=True)
class Cluster:
    name: str
    kind: str
    """`xla`, `tpu`, `tensorrt` or `fusion`."""
    nodes: tuple[str, ...]
    ops: Mapping[str, int]
    function: str | None = None
    """The function that the cluster has become. `nodes` then names the nodes of its body."""

    @classmethod
    def of(cls, name: str, kind: str, nodes: Sequence[Node], function: str | None = None) -> "Cluster":
        return cls(name, kind, tuple([node.name for node in nodes]), histogram([node.op for node in nodes]), function)

    @property
    def size(self) -> int:
        return len(self.nodes)


@dataclass(frozen=True, slots=True)
class Unclustered:
    name: str
    op: str
    reason: str | None = None
    function: str | None = None
    """If it is in one that the body runs."""


@dataclass(frozen=True, slots=True)
class AddedNode:
    name: str
    op: str
    origin: str
    added_by: str


@dataclass(frozen=True, slots=True)
class Difference:
    """A node that the prediction puts elsewhere than the file does."""

    name: str
    recorded: str | None
    predicted: str | None
    """The recorded cluster that its predicted one matches, `a cluster of its own`, or None for unclustered."""


@dataclass(frozen=True, slots=True)
class BoundaryTensor:
    name: str
    dtype: str | None
    shape: Dims
    dims: Formulas = None
    """The shape, with a formula for each size that is open."""
    sizes: tuple[str, ...] = ()
    """The names in its shape, and in its value if the cluster needs that as a constant."""
    value_varies: bool = False
    """The cluster needs it as a constant, and it isn't the same in every run."""
    has_other_causes: bool = False
    """It also varies with something that has no name."""

    @property
    def shape_varies(self) -> bool:
        return self.shape is None or None in self.shape

    @property
    def varies(self) -> bool:
        """XLA compiles a cluster again for each new shape of an input, and each new value of a constant one."""
        return self.shape_varies or self.value_varies


@dataclass(frozen=True, slots=True)
class Boundary:
    cluster: str
    device: str
    inputs: tuple[BoundaryTensor, ...]
    outputs: tuple[BoundaryTensor, ...]
    scope: str | None = None
    """The innermost one that has most of its work, which is usually a layer."""
    recompiles_with: tuple[str, ...] = ()
    """The named sizes whose change makes it compile again."""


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
    sizes: "Mapping[str, Sequence[Dimension]]" = field(default_factory=dict)
    """Where each size that the boundaries name comes from."""


@dataclass(frozen=True, slots=True)
class CompiledInput:
    name: str
    dtype: str | None
    shape: Dims
    tensor: str | None = None
    """Its name in TensorFlow's graph, where its dtype and shape leave no doubt."""


@dataclass(frozen=True, slots=True)
class Compilation:
    """One time that XLA compiled a cluster or a function."""

    cluster: str
    module: str
    file: str
    inputs: tuple[CompiledInput, ...]
    inputs_before: tuple[CompiledInput, ...] | None
    """None for the first time."""
    fusions: int | None
    """None if the module wasn't dumped as compiled."""

    @property
    def changed(self) -> tuple[CompiledInput, ...]:
        if self.inputs_before is None:
            return ()
        before = {place: (own.dtype, own.shape) for place, own in enumerate(self.inputs_before)}
        return tuple(own for place, own in enumerate(self.inputs) if before.get(place) != (own.dtype, own.shape))


@dataclass(frozen=True, slots=True)
class Clustering(Diagnosed):
    source: str
    """`recorded` or `predicted`."""
    clusters: tuple[Cluster, ...]
    unclustered: tuple[Unclustered, ...]
    cluster_of: Mapping[str, str]
    """Node name to cluster name. The call of a cluster that has become a function belongs to it."""
    function: str | None = None
    target: str | None = None
    stage: str | None = None
    added_nodes: tuple[AddedNode, ...] = ()
    detail: ClusterDetail | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    cluster_of_inner: Mapping[str | None, Mapping[str, str]] = field(default_factory=dict)
    """As `cluster_of`, for each function that the body runs and that has clusters of its own."""
    compilations: tuple[Compilation, ...] | None = None
    """With the detail, of a folder of dumps."""

    @property
    def clustered_nodes(self) -> int:
        return sum(cluster.size for cluster in self.clusters)

    @property
    def unclustered_nodes(self) -> int:
        return len(self.unclustered)

    def find(self, written: str) -> Cluster | None:
        """`6` stands for `cluster_6`, as in the summary."""
        by_name = {cluster.name: cluster for cluster in self.clusters}
        return by_name.get(written) or by_name.get(f"cluster_{written}")


def histogram(ops: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(ops).items()))


def match_clusters(overlaps: Counter[tuple[str, str]]) -> dict[str, str]:
    """Pairs the clusters of two groupings one to one, given how many nodes each two share: the most first."""
    matches: dict[str, str] = {}
    taken = set()
    for (one, other), _ in overlaps.most_common():
        if one not in matches and other not in taken:
            matches[one] = other
            taken.add(other)
    return matches


def cluster_number(name: str) -> str | None:
    match = re.fullmatch(r"cluster_([0-9]+)", name)
    return match[1] if match else None


def cluster_order(name: str) -> tuple[bool, list[tuple[int, str]]]:
    """Numbered clusters first, and digits by their value."""
    parts = re.split(r"([0-9]+)", name)
    return cluster_number(name) is None, [(len(part) if part.isdigit() else 0, part) for part in parts]
