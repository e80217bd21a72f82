"""How does one node reach another?"""

from dataclasses import dataclass
from itertools import pairwise

from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.graph import walks
from graphstat.graph.lookup import find_nodes
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import NAME, OP, Column, Report, Table


@dataclass(frozen=True, slots=True)
class Hop:
    name: str
    op: str
    edge: str | None
    """How it is reached: `data` or `control`. None for the first."""


@dataclass(frozen=True, slots=True)
class NodePath(Diagnosed):
    path: tuple[Hop, ...]
    """Empty if there is none."""
    function: str | None
    diagnostics: tuple[Diagnostic, ...]


def answer(program: Program, start: str, end: str) -> NodePath:
    flow, (first, last) = find_nodes(program.flows, [start, end], program.selection.function, program.needed)
    unneeded = set(range(len(flow.nodes))).difference(program.needed_numbers(flow))
    numbers = walks.shortest_path(walks.without(flow.data_digraph, unneeded), first, {last})
    if not numbers:
        every_edge = walks.without(flow.digraph, unneeded)
        numbers = walks.shortest_path(every_edge, first, {last})
        if not numbers and walks.shortest_path(every_edge, last, {first}):
            return NodePath((), flow.name, (diagnostic("reverse-path"),))
    edges = [None, *("data" if flow.data_digraph.has_edge(*edge) else "control" for edge in pairwise(numbers))]
    hops = (Hop(flow.nodes[n].name, flow.nodes[n].op, edge) for n, edge in zip(numbers, edges, strict=False))
    return NodePath(tuple(hops), flow.name, ())


def report(answer: NodePath) -> Report:
    table = Table("path", "", [NAME, OP, Column("edge", missing="")], answer.path, 200)
    length = words.counted(len(answer.path) - 1, "edge") if answer.path else "No path."
    headline = [("", f"{length} in {answer.function}" if answer.function and answer.path else length)]
    return Report("path", {"function": answer.function}, headline, [table], answer.diagnostics, says_no=not answer.path)
