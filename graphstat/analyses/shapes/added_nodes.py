"""What is known of a node in a graph that the clustering passes have edited."""

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.ir.graph import Node
from graphstat.ops.facts import UNKNOWN, Fact


def fact_of(body: BodyShapes, node: Node, port: int | None) -> Fact:
    """A node that a pass added has the facts of the node that it was made from."""
    number = body.flow.index.get(node.name_before_clustering)
    return UNKNOWN if number is None else body.fact((number, port))
