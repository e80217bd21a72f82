"""Everything that `graphstat` exports, and so promises to keep. Each function makes a Program and asks a command."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from graphstat.analyses.clusters.clustering import Clustering
from graphstat.analyses.clusters.explain import Explanation
from graphstat.analyses.clusters.options import DEFAULT_CLUSTERING, ClusterOptions
from graphstat.analyses.weights.stored import stored_at, stored_in, stored_with
from graphstat.commands import blockers, clusters, functions, nodes, ops, path, shapes, show, summary, weights, why
from graphstat.commands import check as check_command
from graphstat.commands import draw as draw_command
from graphstat.commands import extract as extract_command
from graphstat.commands.blockers import Blockers
from graphstat.commands.cost import sweep
from graphstat.commands.cost.answer import Cost
from graphstat.commands.diff import answer as diff
from graphstat.commands.diff.graphs import Diff
from graphstat.commands.draw import MAX_BOXES, Drawing
from graphstat.commands.findings import Finding
from graphstat.commands.functions import Functions
from graphstat.commands.nodes import Nodes
from graphstat.commands.ops import OpHistogram
from graphstat.commands.path import NodePath
from graphstat.commands.scan import Scan, load_for_clusters, scan
from graphstat.commands.shapes import Shapes
from graphstat.commands.show import NodeDetail
from graphstat.commands.summary import Summary
from graphstat.commands.views import in_view
from graphstat.commands.weights import Weights
from graphstat.errors import GraphstatError
from graphstat.formats.loader import Loadable, load
from graphstat.formats.tensorflow.live.variables import is_model, model_variables
from graphstat.formats.write import to_bytes
from graphstat.graph import walks
from graphstat.ir.attrs import AttrRef, FunctionRef
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Function, Graph, Node
from graphstat.ir.shape import Shape
from graphstat.ir.tensor import Tensor
from graphstat.options import EVERYTHING, FILE_SHAPES, Selection, ShapeOptions
from graphstat.pictures.dot import to_dot
from graphstat.pictures.notebook import add_displays
from graphstat.pictures.page import html_page
from graphstat.program import Program

__all__ = ["AttrRef", "DType", "Function", "FunctionRef", "Graph", "GraphstatError", "Node", "Shape", "Tensor", "load"]
__all__ += ["ClusterOptions", "Selection", "ShapeOptions"]
__all__ += ["Clustering", "Cost", "Diff", "Drawing", "Explanation", "Finding", "Functions", "NodeDetail", "NodePath"]
__all__ += ["Nodes", "OpHistogram", "Scan", "Shapes", "Summary"]
__all__ += ["check", "count_cost", "count_ops", "diff_graphs", "draw", "explain", "find_clusters", "find_path", "scan"]
__all__ += ["html_report", "list_functions", "list_nodes", "list_shapes", "show_node", "summarize"]
__all__ += ["Weights", "extract", "read_weights", "to_dot", "to_graph_def", "to_networkx"]
__all__ += ["Blockers", "rank_blockers"]

add_displays()

GraphOrPath: TypeAlias = Graph | str | os.PathLike[str]


def _loaded(graph: GraphOrPath) -> Graph:
    return graph if isinstance(graph, Graph) else load(graph)


def _program(
    graph: GraphOrPath,
    view: str,
    selection: Selection,
    shape_options: ShapeOptions = FILE_SHAPES,
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
) -> Program:
    if view == "optimized" and isinstance(graph, str | os.PathLike):
        graph = load_for_clusters(os.fsdecode(graph), load)
    return in_view(Program(_loaded(graph), selection, shape_options, cluster_options), view)


def to_networkx(graph: GraphOrPath, function: str | None = None) -> "walks.MultiDiGraph[str]":
    """The main graph, or one function with its arguments, keyed by node name.

    A node has `op`, `device` and `node`. An edge has `control`, `back_edge`, and for data its source's `port` and
    its target's `slot`. An input that names no node has no edge.
    """
    return Program(_loaded(graph)).flows[function].by_name()


def summarize(
    graph: GraphOrPath,
    *,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
    shape_options: ShapeOptions = FILE_SHAPES,
) -> Summary:
    """Describe the main graph, or one function. With `signature`, list only its inputs and outputs."""
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return summary.answer(Program(_loaded(graph), selection, shape_options))


def count_ops(
    graph: GraphOrPath,
    selection: Selection = EVERYTHING,
    *,
    by: str | None = None,
    depth: int = 1,
    allow: Collection[str] | None = None,
    deny: Collection[str] | None = None,
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
) -> OpHistogram:
    """Count each op, with each function body counted once. An offender is outside `allow` or inside `deny`."""
    program = _program(graph, "optimized" if by == "cluster" else "file", selection, FILE_SHAPES, cluster_options)
    return ops.answer(program, by, depth, allow, deny)


def find_clusters(
    graph: GraphOrPath,
    options: ClusterOptions = DEFAULT_CLUSTERING,
    *,
    detail: bool = False,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
    shape_options: ShapeOptions = FILE_SHAPES,
) -> Clustering:
    """The clusters that the file records, or those that TensorFlow would make, in the main graph or one function."""
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return clusters.answer(_program(graph, "optimized", selection, shape_options, options), detail=detail)


def explain(
    graph: GraphOrPath,
    node: str,
    other: str | None = None,
    options: ClusterOptions = DEFAULT_CLUSTERING,
    *,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
) -> Explanation:
    """`node` and `other` each name a node, one that the passes add, or a cluster."""
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return why.answer(_program(graph, "optimized", selection, FILE_SHAPES, options), node, other)


def rank_blockers(
    graph: GraphOrPath,
    options: ClusterOptions = DEFAULT_CLUSTERING,
    *,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
) -> Blockers:
    """What keeps the model in several clusters, the best to remove first."""
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return blockers.answer(_program(graph, "optimized", selection, FILE_SHAPES, options))


def list_shapes(
    graph: GraphOrPath,
    selection: Selection = EVERYTHING,
    options: ShapeOptions = FILE_SHAPES,
    *,
    recorded: bool = False,
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
) -> Shapes:
    """With `recorded`, only the tensors whose shape the file states. A function has what holds for all its calls."""
    return shapes.answer(_program(graph, "file", selection, options, cluster_options), recorded=recorded)


def count_cost(
    graph: GraphOrPath,
    selection: Selection = EVERYTHING,
    options: ShapeOptions = FILE_SHAPES,
    *,
    by: str = "op",
    depth: int = 1,
    fit: int | None = None,
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
) -> Cost:
    """Of what runs: all that the signature needs, else the main graph, with the functions that they call.

    `fit` is a number of bytes, for which the largest batch or length is found.
    """
    program = _program(graph, "optimized" if by == "cluster" else "model", selection, options, cluster_options)
    return sweep.answer(program, by, depth, fit)


def read_weights(
    source: Loadable, *, names: Collection[str] = (), by: str | None = None, depth: int = 1, histograms: bool = False
) -> Weights:
    """The statistics of a model's variables and constants. `source` may also be a checkpoint's prefix or a tf.Module.

    `names` are glob patterns. `by` is `scope`, `dtype` or `role`. `histograms` reads the values twice.
    """
    if isinstance(source, str | os.PathLike):
        stored = stored_at(source, load)
    elif is_model(source):  # which needn't be traced, so it needn't know its inputs
        stored = stored_in(model_variables(source))
    else:
        stored = stored_with(_loaded(source))
    return weights.answer(stored, [names] if isinstance(names, str) else names, by, depth, histograms=histograms)


def list_nodes(
    graph: GraphOrPath, selection: Selection = EVERYTHING, *, cluster_options: ClusterOptions = DEFAULT_CLUSTERING
) -> Nodes:
    """In the file's order. A cluster is a recorded one, unless the selection or the options ask for clusters."""
    return nodes.answer(_program(graph, "file", selection, FILE_SHAPES, cluster_options))


def show_node(
    graph: GraphOrPath,
    node: str,
    *,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
) -> NodeDetail:
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return show.answer(_program(graph, "file", selection), node)


def find_path(
    graph: GraphOrPath,
    start: str,
    end: str,
    *,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
) -> NodePath:
    """A shortest path over data edges, else a shortest one over any."""
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return path.answer(_program(graph, "file", selection), start, end)


def list_functions(
    graph: GraphOrPath,
    *,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
) -> Functions:
    """With `function` or `signature`, the tree starts there, and `reachable` means from there."""
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return functions.answer(_program(graph, "file", selection))


def diff_graphs(
    old: GraphOrPath,
    new: GraphOrPath,
    *,
    ignore_attrs: Collection[str] = (),
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
    match: str | None = None,
    weights: bool = False,
    limits: Mapping[str, str] | None = None,
    totals: bool = False,
    depth: int | None = None,
    shape_options: ShapeOptions = FILE_SHAPES,
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
) -> Diff:
    """`ignore_attrs` are glob patterns. `function` is a name in either graph.

    `match` is `name` or `structure`, which is the default for HLO. `limits` is like {"flops": "+5%"}.
    `totals` gives those even of a large model.
    """
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    ignored = [ignore_attrs] if isinstance(ignore_attrs, str) else ignore_attrs
    before, after = (Program(_loaded(graph), selection, shape_options, cluster_options) for graph in (old, new))
    return diff.answer(before, after, diff.DiffOptions(ignored, match, weights, limits, totals, depth))


def check(
    graph: GraphOrPath,
    *,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
    target: str | None = None,
    opset: int | None = None,
    shape_options: ShapeOptions = FILE_SHAPES,
) -> tuple[Finding, ...]:
    """Every fault of the main graph and of each function, or of one function. Errors come first.

    With a `target` (xla, cpu, gpu, tflite, tflite-int8, onnx or tfjs), what keeps the model from running there.
    A .tflite takes micro and tflite-int8.
    """
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return check_command.examine(Program(_loaded(graph), selection, shape_options), target, opset)[0]


def draw(
    graph: GraphOrPath,
    selection: Selection = EVERYTHING,
    *,
    by: str | None = None,
    depth: int | None = None,
    every_arrow: bool = False,
    max_boxes: int = MAX_BOXES,
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
) -> Drawing:
    """`by` is `scope`, `cluster` or `node`. By default, a small selection is drawn by node and all else by scope."""
    program = _program(graph, "optimized" if by == "cluster" else "model", selection, FILE_SHAPES, cluster_options)
    return draw_command.answer(program, by, depth, every_arrow, max_boxes)


def html_report(
    graph: GraphOrPath,
    shape_options: ShapeOptions = FILE_SHAPES,
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
    *,
    function: str | None = None,
    signature: str | None = None,
    view: str | None = None,
    fetch: Sequence[str] = (),
) -> str:
    """One self-contained page. Its picture is laid out better if pygraphviz is installed."""
    selection = Selection(function=function, signature=signature, view=view, fetch=fetch)
    return html_page(Program(_loaded(graph), selection, shape_options, cluster_options))


def extract(
    graph: GraphOrPath,
    selection: Selection = EVERYTHING,
    options: ShapeOptions = FILE_SHAPES,
    *,
    strip: bool = False,
    cluster_options: ClusterOptions = DEFAULT_CLUSTERING,
) -> Graph:
    """The view or selection as a graph of its own. With `strip`, it has no weights or other data."""
    return extract_command.answer(Program(_loaded(graph), selection, options, cluster_options), strip=strip)


def to_graph_def(graph: GraphOrPath, *, as_text: bool = False) -> bytes:
    """A serialized GraphDef, with the main graph and the library."""
    return to_bytes(_loaded(graph), as_text=as_text)
