"""Pairs the functions of two graphs. TensorFlow ends a function's name with a counter that differs in each run."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from graphstat.model.graph import Graph, Node
from graphstat.program import Program
from graphstat.xla.clustering import cluster_order

_COUNTERS = re.compile(r"_[0-9]+(?=(?:_[0-9]+|_grad|_rewritten|_frozen)*$)")


def stem(name: str) -> str:
    return _COUNTERS.sub("", name)


def needed_functions(program: Program) -> set[str]:
    return {part.name for part in program.bodies if part.name is not None}


def pair_functions(old: Program, new: Program) -> dict[str, str]:
    """From new names to old ones: by who calls them, else by name, else by the order of their counters."""
    pairs: dict[str, str] = {}
    taken: set[str] = set()

    def pair(old_name: str, new_name: str) -> list[tuple[Sequence[Node], Sequence[Node]]]:
        if new_name in pairs or old_name in taken or stem(old_name) != stem(new_name):
            return []
        pairs[new_name] = old_name
        taken.add(old_name)
        return [(old.flows[old_name].body, new.flows[new_name].body)]

    def follow_calls(pending: list[tuple[Sequence[Node], Sequence[Node]]]) -> None:
        for old_nodes, new_nodes in pending:
            callers = {node.name: node for node in old_nodes}
            for node in sorted((node for node in new_nodes if node.name in callers), key=lambda node: node.name):
                for names in zip(_callees(old.graph, callers[node.name]), _callees(new.graph, node), strict=False):
                    pending += pair(*names)

    if not (old.graph.all_functions and new.graph.all_functions):
        return pairs
    follow_calls([(old.bodies[0].nodes, new.bodies[0].nodes)])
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
