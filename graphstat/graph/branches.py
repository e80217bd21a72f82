"""The branches of the conditionals in a graph of Switch and Merge nodes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter

from graphstat.graph.dataflow import Dataflow, Output
from graphstat.ops.families import LOOP_CONDS, MERGES, SWITCHES


@dataclass(eq=False)
class _Branch:
    """One side of a predicate, inside another branch. The whole graph is one too."""

    outer: "_Branch | None" = None
    predicate: Output | None = None
    side: int = 0
    depth: int = 0
    cost: int = 0
    has_nodes: bool = False


def conditional_nodes(flow: Dataflow) -> set[int]:
    if flow.kinds.isdisjoint(SWITCHES):
        return set()
    return {number for number, branch in enumerate(_find_branches(flow)[0]) if branch.depth}


def cheaper_branches(flow: Dataflow, costs: Mapping[int, int]) -> set[int]:
    """The nodes that are left out when each conditional takes its costliest branch."""
    branch_of, conditionals = _find_branches(flow)
    for number, cost in costs.items():
        branch_of[number].cost += cost
        branch_of[number].has_nodes = True
    skipped = set[_Branch]()
    # Inner conditionals first, so that an outer branch counts only their costliest sides.
    for outer, sides in reversed(conditionals):
        costliest = max(sides.values(), key=attrgetter("cost", "has_nodes", "side"))
        outer.cost += costliest.cost
        outer.has_nodes |= costliest.has_nodes
        skipped.update(branch for branch in sides.values() if branch is not costliest)
    for outer, sides in conditionals:
        skipped.update(sides.values() if outer in skipped else ())
    return {number for number in costs if branch_of[number] in skipped}


def _find_branches(flow: Dataflow) -> tuple[list[_Branch], list[tuple[_Branch, dict[int, _Branch]]]]:
    """Each node's innermost branch. And each conditional, outer ones first, as the branch it is in and its sides."""
    whole = _Branch()
    branch_of = [whole] * len(flow.nodes)
    conditionals: dict[tuple[_Branch, Output], dict[int, _Branch]] = defaultdict(dict)

    def after(source: int, port: int) -> _Branch:
        outer = branch_of[source]
        predicate = next(iter(flow.inputs[source][1:]), None) if flow.nodes[source].kind in SWITCHES else None
        if (
            not predicate
            or flow.nodes[predicate[0]].kind in LOOP_CONDS
            or (outer.predicate, outer.side) == (predicate, port)
        ):
            return outer
        return conditionals[outer, predicate].setdefault(port, _Branch(outer, predicate, port, outer.depth + 1))

    for number in flow.order:
        inputs = [after(*output) for output in flow.data_inputs(number) if not flow.is_back_edge(output[0], number)]
        if flow.nodes[number].kind in MERGES and len(set(inputs)) > 1:
            branch_of[number] = min(inputs, key=attrgetter("depth")).outer or whole
        else:
            inputs += [branch_of[source] for source in flow.controls[number]]
            branch_of[number] = max(inputs, key=attrgetter("depth"), default=whole)
    return branch_of, [(outer, sides) for (outer, _), sides in conditionals.items()]
