"""Reads clusters from a file: marks on nodes, and clusters that have already become functions."""

from collections import defaultdict
from collections.abc import Iterable

from graphstat.analyses.clusters.clustering import Cluster, Clustering, Unclustered, cluster_order
from graphstat.diagnostics import diagnostic
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import FunctionRef, text
from graphstat.ir.graph import Node
from graphstat.ops.families import PARTITIONED_CALLS, STRUCTURE, XLA_LAUNCHES

_MARKS = {"_XlaCluster": "xla", "_xla_compile_id": "xla", "_tpu_replicate": "tpu", "_replication_info": "tpu"}
# Ops that run a cluster: its kind, and the attrs that may name its function.
_LAUNCHERS = {
    **dict.fromkeys(XLA_LAUNCHES | {"_XlaCompile"}, ("xla", ("function",))),
    "_TPUReplicate": ("tpu", ("computation",)),
    "TPUCompile": ("tpu", ("function",)),
    "ClusterCall": ("xla", ("func",)),
    "TRTEngineOp": ("tensorrt", ("segment_func", "segment_funcdef_name")),
}
_CLUSTER_ATTRS = frozenset({*_MARKS, "_XlaCompiledKernel"})
# What TensorFlow puts beside an _XlaCompile, in its scope, to fall back to the plain function.
_FALLBACK_OPS = PARTITIONED_CALLS | {
    "_XlaRun",
    "_XlaMerge",
    "Switch",
    "Merge",
    "Identity",
    "IdentityN",
    "Const",
    "NoOp",
}


def has_marks(nodes: Iterable[Node]) -> bool:
    suspects = (node for node in nodes if node.kind in _LAUNCHERS or not _CLUSTER_ATTRS.isdisjoint(node.attrs))
    return any(_launch(node) or _mark(node) for node in suspects)


def read_marks(flow: Dataflow) -> Clustering:
    """Quicker than `read_clusters` for a body with none, as it doesn't list the unclustered nodes then."""
    return read_clusters(flow) if has_marks(flow.nodes) else Clustering("recorded", (), (), {})


def _mark(node: Node) -> tuple[str, str] | None:
    """The cluster's name and kind."""
    for key, kind in () if node.kind in STRUCTURE else _MARKS.items():
        if key in node.attrs and (name := text(node.attrs[key])):
            return name, kind
    return None


def _launch(node: Node) -> tuple[str, str, str] | None:
    """The name, kind and function of the cluster that the node runs."""
    if node.kind not in _LAUNCHERS:
        return (node.op, "xla", node.op) if node.attrs.get("_XlaCompiledKernel") is True else None
    kind, keys = _LAUNCHERS[node.kind]
    names = (value.name if isinstance(value, FunctionRef) else text(value) for value in map(node.attrs.get, keys))
    function = next(filter(None, names), "")
    kind = mark[1] if node.kind == "ClusterCall" and (mark := _mark(node)) else kind
    return function if function and kind != "tensorrt" else node.name, kind, function


def read_clusters(flow: Dataflow) -> Clustering:
    body = flow.body
    library = flow.graph.function_by_name
    clusters: dict[str, Cluster] = {}
    owner: dict[int, str] = {}
    diagnostics = []
    for number, node in enumerate(body):
        if launch := _launch(node):
            name, kind, function = launch
            owner[number] = name
            if function in library:
                clusters[name] = Cluster.of(name, kind, _working(library[function].nodes), function)
            else:
                clusters[name] = Cluster.of(name, kind, [node])
                diagnostics.append(diagnostic("no-cluster-body", name))
    owner |= _launch_helpers(flow, owner)
    marked = defaultdict(list)
    for number, node in enumerate(body):
        if number not in owner and (mark := _mark(node)):
            owner[number] = mark[0]
            marked[mark].append(node)
    found = [*clusters.values(), *(Cluster.of(name, kind, nodes) for (name, kind), nodes in marked.items())]
    outside = [node for number, node in enumerate(body) if number not in owner]
    return Clustering(
        source="recorded",
        clusters=tuple(sorted(found, key=lambda cluster: cluster_order(cluster.name))),
        unclustered=tuple(Unclustered(node.name, node.op) for node in _working(outside)),
        cluster_of={body[number].name: name for number, name in owner.items()},
        function=flow.name,
        diagnostics=tuple(diagnostics),
    )


def _working(nodes: Iterable[Node]) -> list[Node]:
    """Without what MLIR only writes around its ops."""
    return [node for node in nodes if node.kind not in STRUCTURE and not (node.op == "_Arg" and node.result_types)]


def _launch_helpers(flow: Dataflow, launches: dict[int, str]) -> dict[int, str]:
    """The nodes around each _XlaCompile, found by following edges from it.

    Whether a node belongs depends on the edge that leads to it, so this is no plain walk.
    """
    owner = {}
    for compile_number, cluster in launches.items():
        if flow.nodes[compile_number].op != "_XlaCompile":
            continue
        scope = flow.nodes[compile_number].name.rpartition("/")[0] + "/"
        pending = [compile_number]
        for number in flow.predecessors[compile_number]:  # int32 inputs pass through one node on their way in
            if flow.nodes[number].op == "IdentityN" and flow.nodes[number].name.startswith(scope):
                owner[number] = cluster
        while pending:
            source = pending.pop()
            for number in flow.successors[source]:
                node = flow.nodes[number]
                is_beside = node.kind in _FALLBACK_OPS and node.name.startswith(scope)
                reads_key = any(output and output[0] == compile_number for output in flow.inputs[number])
                if number not in owner and (is_beside or reads_key or _runs(flow, source, number, cluster)):
                    owner[number] = cluster
                    pending.append(number)
    return owner


def _runs(flow: Dataflow, source: int, number: int, cluster: str) -> bool:
    """Whether the node runs the cluster, or joins the results of its two ways of running."""
    node = flow.nodes[number]
    if node.op == "_XlaRun":  # its last input is the key of what was compiled
        key = flow.inputs[number][-1] if flow.inputs[number] else None
        return key is not None and key[0] == source
    called = node.attrs.get("f")
    is_fallback = isinstance(called, FunctionRef) and called.name == cluster
    return is_fallback or (node.op == "_XlaMerge" and flow.nodes[source].op == "_XlaRun")
