"""The edges between boxes, and which of them to draw when there are too many."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from graphstat.commands.draw.scopes import Group
from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow, Output

_FEW, _HUB = 60, 15  # arrows: in all, and into or out of one box


class Bundle(NamedTuple):
    tensors: set[Output]
    controls: list[int]


Bundles: TypeAlias = dict[tuple[int, int], Bundle]
"""By the positions of the source's and the target's boxes."""


def bundle_edges(flow: Dataflow, groups: Sequence[Group]) -> Bundles:
    box_of = {number: box for box, group in enumerate(groups) for number in group.members}
    bundles: Bundles = defaultdict(lambda: Bundle(set(), []))
    for number, box in box_of.items():
        for output in flow.inputs[number]:
            if output and box_of.get(output[0], box) != box:
                bundles[box_of[output[0]], box].tensors.add(output)
        for source in flow.controls[number]:
            if box_of.get(source, box) != box:
                bundles[box_of[source], box].controls.append(source)
    return bundles


def thinned(bundles: Bundles) -> Bundles:
    """A box such as an optimizer touches all the others, and its arrows hide the rest.

    So each box keeps one arrow in and one out, not to such a hub where it has a choice. Any other arrow must be
    among the thickest of both its boxes.
    """
    ends: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for pair in sorted(bundles, key=lambda pair: (-len(bundles[pair].tensors), -len(bundles[pair].controls), pair)):
        for side in (0, 1):
            ends[side, pair[side]].append(pair)
    if len(bundles) <= _FEW and all(len(pairs) <= _HUB for pairs in ends.values()):
        return bundles
    kept = {pair for pair in bundles if all(pair in ends[side, pair[side]][:3] for side in (0, 1))}
    for (side, _), pairs in ends.items():
        if kept.isdisjoint(pairs):
            kept.add(min(pairs, key=lambda pair: (not bundles[pair].tensors, len(ends[1 - side, pair[1 - side]]))))
    # What was connected stays so.
    thickest_first = sorted(bundles, key=lambda pair: (pair not in kept, -len(bundles[pair].tensors), pair))
    return {pair: bundles[pair] for pair in kept.union(walks.spanning_edges(thickest_first))}
