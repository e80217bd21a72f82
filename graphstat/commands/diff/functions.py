"""Pairs the functions of two graphs. TensorFlow ends a function's name with a counter that differs in each run."""

from collections import defaultdict
from dataclasses import replace

from graphstat.analyses.clusters.clustering import cluster_order
from graphstat.commands.diff.matching import Matcher
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.graph import Graph, Node
from graphstat.program import Program


def needed_functions(program: Program) -> set[str]:
    return {part.name for part in program.bodies if part.name is not None}


def pair_functions(matcher: Matcher) -> dict[str, str]:
    """From new names to old ones: by who calls them, else by name, else by the order of their counters."""
    old, new, stem = matcher.old, matcher.new, matcher.stem
    pairs: dict[str, str] = {}
    taken: set[str] = set()

    def pair(old_name: str, new_name: str) -> list[tuple[Dataflow, Dataflow]]:
        if new_name in pairs or old_name in taken or not (matcher.is_by_structure or stem(old_name) == stem(new_name)):
            return []
        pairs[new_name] = old_name
        taken.add(old_name)
        return [(old.flows[old_name], new.flows[new_name])]

    def follow_calls(pending: list[tuple[Dataflow, Dataflow]]) -> None:
        for before, after in pending:
            nodes = [(before.nodes[one], after.nodes[other]) for one, other in matcher.pairs(before, after).items()]
            for caller, namesake in sorted(nodes, key=lambda both: both[1].name):
                for names in zip(_callees(old.graph, caller), _callees(new.graph, namesake), strict=False):
                    pending += pair(*names)

    if not (old.graph.all_functions and new.graph.all_functions):
        return pairs
    follow_calls([(old.flows[None], new.flows[None])])
    unpaired: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, program in enumerate((old, new)):
        for name in sorted(needed_functions(program), key=cluster_order):
            unpaired[stem(name)][side].append(name)
    for _, (olds, news) in sorted(unpaired.items(), key=lambda item: (len(item[1][0]), item[0])):
        olds, news = [name for name in olds if name not in taken], [name for name in news if name not in pairs]
        # If one was added or removed, the order says little, and a name that stayed says more.
        for name in sorted(set(olds) & set(news)) if len(olds) != len(news) else ():
            follow_calls(pair(name, name))
        for names in zip([n for n in olds if n not in taken], [n for n in news if n not in pairs], strict=False):
            follow_calls(pair(*names))
    return pairs


def _callees(graph: Graph, node: Node) -> list[str]:
    """In an order that doesn't depend on that of the attrs."""
    return graph.callees(node) and graph.callees(replace(node, attrs=dict(sorted(node.attrs.items()))))
