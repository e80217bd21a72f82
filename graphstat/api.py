"""Everything that `graphstat` exports, and so promises to keep."""

from graphstat.analysis.clusters import ClusterOptions, find_clusters
from graphstat.analysis.cost import Cost, count_cost
from graphstat.analysis.ops import OpHistogram, count_ops
from graphstat.analysis.selection import Selection
from graphstat.analysis.shapes import Shapes, list_shapes
from graphstat.analysis.summary import Summary, summarize
from graphstat.analysis.why import explain
from graphstat.dataflow import to_networkx
from graphstat.errors import GraphstatError
from graphstat.loading.loader import load
from graphstat.model.attrs import AttrRef, FunctionRef
from graphstat.model.dtypes import DType
from graphstat.model.graph import Function, Graph, Node
from graphstat.model.shape import Shape
from graphstat.model.tensor import Tensor
from graphstat.shapes.given import ShapeOptions
from graphstat.xla.clustering import Clustering
from graphstat.xla.explain import Explanation

__all__ = [
    "AttrRef",
    "ClusterOptions",
    "Clustering",
    "Cost",
    "DType",
    "Explanation",
    "Function",
    "FunctionRef",
    "Graph",
    "GraphstatError",
    "Node",
    "OpHistogram",
    "Selection",
    "Shape",
    "ShapeOptions",
    "Shapes",
    "Summary",
    "Tensor",
    "count_cost",
    "count_ops",
    "explain",
    "find_clusters",
    "list_shapes",
    "load",
    "summarize",
    "to_networkx",
]
