"""Everything that `graphstat` exports, and so promises to keep."""

from graphstat.analysis.check import check
from graphstat.analysis.clusters import ClusterOptions, find_clusters
from graphstat.analysis.cost import Cost, count_cost
from graphstat.analysis.diff import Diff, diff_graphs
from graphstat.analysis.draw import Drawing, draw
from graphstat.analysis.functions import Functions, list_functions
from graphstat.analysis.nodes import Nodes, list_nodes
from graphstat.analysis.ops import OpHistogram, count_ops
from graphstat.analysis.path import NodePath, find_path
from graphstat.analysis.scan import Scan, scan
from graphstat.analysis.selection import Selection
from graphstat.analysis.shapes import Shapes, list_shapes
from graphstat.analysis.show import NodeDetail, show_node
from graphstat.analysis.summary import Summary, summarize
from graphstat.analysis.why import explain
from graphstat.checks.findings import Finding
from graphstat.dataflow import to_networkx
from graphstat.errors import GraphstatError
from graphstat.formats.loader import load
from graphstat.model.attrs import AttrRef, FunctionRef
from graphstat.model.dtypes import DType
from graphstat.model.graph import Function, Graph, Node
from graphstat.model.shape import Shape
from graphstat.model.tensor import Tensor
from graphstat.shapes.given import ShapeOptions
from graphstat.views.dot import to_dot
from graphstat.views.html import html_report
from graphstat.xla.clustering import Clustering
from graphstat.xla.explain import Explanation

__all__ = [
    "AttrRef",
    "ClusterOptions",
    "Clustering",
    "Cost",
    "DType",
    "Diff",
    "Drawing",
    "Explanation",
    "Finding",
    "Function",
    "FunctionRef",
    "Functions",
    "Graph",
    "GraphstatError",
    "Node",
    "NodeDetail",
    "NodePath",
    "Nodes",
    "OpHistogram",
    "Scan",
    "Selection",
    "Shape",
    "ShapeOptions",
    "Shapes",
    "Summary",
    "Tensor",
    "check",
    "count_cost",
    "count_ops",
    "diff_graphs",
    "draw",
    "explain",
    "find_clusters",
    "find_path",
    "html_report",
    "list_functions",
    "list_nodes",
    "list_shapes",
    "load",
    "scan",
    "show_node",
    "summarize",
    "to_dot",
    "to_networkx",
]
