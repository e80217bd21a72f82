"""What runs in a body whose blocks branch to each other."""

from collections import defaultdict
from collections.abc import Mapping

from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import many
from graphstat.ir.graph import BLOCK, SUCCESSORS


class Blocks:
    """A block is known by its number. After inlining, one body may have those of several functions."""

    def __init__(self, flow: Dataflow) -> None:
        members = defaultdict(list)
        for number, node in enumerate(flow.body):
            if BLOCK in node.attrs and (block := many(node.attrs[BLOCK], bytes)):
                members[block].append(number)
        position = {block: place for place, block in enumerate(members)}
        self._members = list(members.values())
        self._successors: list[list[int]] = []
        self._branch: dict[int, int] = {}
        for (body, *_), numbers in members.items():
            labels = {n: own for n in numbers if (own := many(flow.nodes[n].attrs.get(SUCCESSORS), bytes))}
            targets = [(body, label) for own in labels.values() for label in own]
            self._branch[len(self._successors)] = next(iter(labels), numbers[-1])
            self._successors.append([position[block] for block in targets if block in position])

    @property
    def has_branches(self) -> bool:
        return any(self._successors)

    def loop_branches(self) -> list[int]:
        """For each loop, the node that branches back to its start."""
        edges = [(block, other) for block, successors in enumerate(self._successors) for other in successors]
        return [self._branch[cycle[-1]] for cycle in walks.cycles(walks.digraph(range(len(self._members)), edges))]

    def off_costliest_path(self, costs: Mapping[int, int]) -> set[int]:
        """The nodes that don't run. A block that is in a loop, or that leads to one, is taken to run."""
        onward_cost, chosen = dict[int, int](), dict[int, list[int]]()
        for block in walks.topological_order(self._successors):  # the last blocks first
            chosen[block] = sorted(self._successors[block], key=onward_cost.__getitem__)[-1:]
            own = sum(costs.get(number, 0) for number in self._members[block])
            onward_cost[block] = own + sum(onward_cost[other] for other in chosen[block])
        blocks = range(len(self._members))
        edges = [(block, other) for block in blocks for other in chosen.get(block, self._successors[block])]
        branched_to = {other for successors in self._successors for other in successors}
        running = walks.descendants(walks.digraph(blocks, edges), set(blocks) - branched_to)
        return {number for block in blocks if block not in running for number in self._members[block]}
