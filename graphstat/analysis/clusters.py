"""Which nodes are compiled together?"""

from dataclasses import replace

from graphstat.dataflow import Dataflows
from graphstat.entry import focus
from graphstat.errors import shorten
from graphstat.model.graph import Graph
from graphstat.xla.clustering import Clustering
from graphstat.xla.recorded import has_marks, read_clusters


def find_clusters(graph: Graph, *, function: str | None = None, signature: str | None = None) -> Clustering:
    """The clusters that the file records, in the main graph or in one function."""
    flow, notes = focus(Dataflows(graph), function, signature)
    clustering = read_clusters(flow)
    if not clustering.clusters:
        marked = [function.name for function in graph.functions if has_marks(function.nodes)]
        notes.append(f"Try --function {shorten(marked[0])}." if marked else "The file has no cluster marks.")
    return replace(clustering, notes=(*notes, *clustering.notes))
