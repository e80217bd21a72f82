"""Which nodes are compiled together?"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from graphstat.analysis.groups import require_choice
from graphstat.dataflow import Dataflow, Dataflows
from graphstat.entry import behind_calls, focus
from graphstat.errors import GraphstatError, shorten
from graphstat.model.graph import Graph
from graphstat.model.shape import Dims
from graphstat.xla.clustering import Clustering, Unclustered
from graphstat.xla.compare import Difference, adopt_marks
from graphstat.xla.detail import ClusterDetail, find_boundaries, group_left_out
from graphstat.xla.devices import default_target
from graphstat.xla.predict import run_passes, to_clustering
from graphstat.xla.recorded import has_marks, read_clusters
from graphstat.xla.work import WorkGraph, WorkNode

_AS_WRITTEN = (
    "This is for the graph as written, which TensorFlow's optimizer normally rewrites first. For the exact input, run "
    'the model with TF_DUMP_GRAPH_PREFIX=dumps TF_XLA_FLAGS="--tf_xla_auto_jit=2 --tf_xla_clustering_debug{}" and use '
    "dumps/before_mark_for_compilation*.pbtxt."
)


@dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    source: str | None = None
    """`recorded` or `predicted`. By default, a file with marks is read and any other is predicted."""
    target: str | None = None
    """`gpu` or `cpu`. By default, `cpu` if every node is on one."""
    stage: str = "final"
    """`mark` or `final`."""
    min_size: int = 4

    def __post_init__(self) -> None:
        require_choice("source", self.source, ("recorded", "predicted"))
        require_choice("target", self.target, ("gpu", "cpu"))
        require_choice("stage", self.stage, ("mark", "final"))

    def predicts(self, flow: Dataflow) -> bool:
        return self.source == "predicted" or (self.source is None and not has_marks(flow.nodes))

    def target_for(self, flow: Dataflow) -> str:
        return self.target or default_target(flow.nodes[: flow.arguments.start])


DEFAULT_OPTIONS = ClusterOptions()


def find_clusters(
    graph: Graph,
    options: ClusterOptions = DEFAULT_OPTIONS,
    *,
    detail: bool = False,
    function: str | None = None,
    signature: str | None = None,
) -> Clustering:
    """The clusters that the file records, or those that TensorFlow would make, in the main graph or one function."""
    flows = Dataflows(graph)
    flow, notes = focus(flows, function, signature)
    if detail:
        clustering = _detailed(flows, flow, options)
    elif options.predicts(flow):
        clustering = study(flows, flow, options).clustering
    else:
        clustering = _recorded(flow)
        if replace(options, source=None) != DEFAULT_OPTIONS:
            notes.append("These are the file's marks. The target, stage and size apply with --predict.")
    return replace(clustering, notes=(*notes, *clustering.notes))


class Study(NamedTuple):
    clustering: Clustering
    work: WorkGraph
    """With those clusters, and a reason for each node outside them."""
    differences: tuple[Difference, ...] | None = None


def study(flows: Dataflows, flow: Dataflow, options: ClusterOptions) -> Study:
    target = options.target_for(flow)
    if options.predicts(flow):
        work = run_passes(flows, flow, target, options.stage, options.min_size)
        clustering = to_clustering(work, options.stage)
        return Study(replace(clustering, notes=tuple(_prediction_notes(flow, clustering, options))), work)
    recorded = _recorded(flow)
    # A graph with marks has had its constants cloned.
    work = run_passes(flows, flow, target, "mark", options.min_size, clone=False)
    differences = adopt_marks(work, recorded)
    is_comparable = all(cluster.kind == "xla" and not cluster.function for cluster in recorded.clusters)
    if not is_comparable:
        note = "These aren't auto-clustering's own marks, so they can't be compared with a prediction."
    elif differences:
        note = f"The prediction disagrees with the marks on {len(differences):,} of {len(work.nodes):,} nodes, "
        note += f"such as {shorten(differences[0].name)}, so its reasons may not be TensorFlow's."
    else:
        note = "The reasons come from a prediction that agrees with the file's marks."
    reasons = {node.name: node.verdict.reason.value for node in work.nodes if node.verdict}
    unclustered = tuple(Unclustered(node.name, node.op, reasons.get(node.name)) for node in recorded.unclustered)
    explained = replace(recorded, unclustered=unclustered, target=target, stage="mark", notes=(*recorded.notes, note))
    return Study(explained, work, differences if is_comparable else None)


def _recorded(flow: Dataflow) -> Clustering:
    clustering = read_clusters(flow)
    if clustering.clusters:
        return clustering
    marked = [function.name for function in flow.graph.functions if has_marks(function.nodes)]
    note = f"Try --function {shorten(marked[0])}." if marked else "The file has no cluster marks. Try --predict."
    return replace(clustering, notes=(note,))


def study_if_sound(flows: Dataflows, flow: Dataflow, options: ClusterOptions) -> tuple[Clustering, Study | None]:
    """A broken graph's marks can still be read, if not explained."""
    try:
        studied = study(flows, flow, options)
    except GraphstatError as error:
        if options.predicts(flow):
            raise
        clustering = _recorded(flow)
        return replace(clustering, notes=(*clustering.notes, f"The marks can't be explained. {error}")), None
    return studied.clustering, studied


def _detailed(flows: Dataflows, flow: Dataflow, options: ClusterOptions) -> Clustering:
    clustering, studied = study_if_sound(flows, flow, options)
    if studied is None:
        return clustering

    from graphstat.shapes.infer import Inference  # slow to import

    body = Inference(flows).body_of(flow.function)

    def shape_of(node: WorkNode, port: int) -> Dims:
        # Of the added nodes, only copies and rewritten Slices are read across a boundary, and they equal their origin.
        return body.carried_by(node.origin or node.name, port)

    boundaries = find_boundaries(studied.work, (cluster.name for cluster in clustering.clusters), shape_of)
    return replace(clustering, detail=ClusterDetail(boundaries, group_left_out(studied.work), studied.differences))


def _prediction_notes(flow: Dataflow, clustering: Clustering, options: ClusterOptions) -> list[str]:
    why = "" if options.source else "The file has no cluster marks. "
    device, flag = ("CPU", " --tf_xla_cpu_global_jit") if clustering.target == "cpu" else ("GPU", "")
    notes = [f"{why}Predicted for TensorFlow 2.22 on a {device}.", _AS_WRITTEN.format(flag)]
    if clustering.added_nodes:
        total, own = clustering.clustered_nodes + clustering.unclustered_nodes, flow.arguments.start
        notes.append(f"The passes add nodes, such as cloned constants: these are {total:,}, and the file has {own:,}.")
    return notes + behind_calls(flow)
