"""The edges between boxes, and which of them to draw when there are too many."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from graphstat.analyses.boxes.attachments import IDENTITY_LIKE, Attachments
from graphstat.analyses.shapes.added_nodes import fact_of
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.ir.shape import Formulas
from graphstat.ir.sizes import to_formulas

_FEW, _HUB = 60, 15  # arrows: in all, and into or out of one box
_FEW_ENTERING = 6
OUTSIDE = -1
"""In the place of a box."""


class Bundle(NamedTuple):
    tensors: set[Output]
    controls: list[int]


Bundles: TypeAlias = dict[tuple[int, int], Bundle]
"""By the positions of the source's and the target's boxes."""


def bundle_edges(flow: Dataflow, boxes: Sequence[Sequence[int]], attachments: Attachments | None = None) -> Bundles:
    """Each box is its nodes. With `attachments`, the edges that say nothing of the layers are left out."""
    hidden = attachments.weights if attachments else ()
    box_of = {number: box for box, members in enumerate(boxes) for number in members if number not in hidden}
    bundles: Bundles = defaultdict(lambda: Bundle(set(), []))
    for number, box in box_of.items():
        for output in flow.inputs[number]:
            if output and box_of.get(output[0], box) != box:
                bundles[box_of[output[0]], box].tensors.add(output)
        # A function's result waits for every stateful node, whether or not it needs that node's value anyway.
        is_result = attachments and flow.controls[number] and _hands_on_a_result(flow, number, attachments)
        for source in flow.controls[number]:
            if box_of.get(source, box) != box and not (is_result and flow.consumers[source]):
                bundles[box_of[source], box].controls.append(source)
    return bundles


def entering_edges(flow: Dataflow, boxes: Sequence[Sequence[int]], attachments: Attachments) -> Bundles:
    """The tensors that the boxes read from elsewhere, where that is news: a few boxes do, and not just one."""
    known = set(chain.from_iterable(boxes))
    bundles: Bundles = {}
    for box, members in enumerate(boxes):
        outputs = (output for number in members if number not in attachments.weights for output in flow.inputs[number])
        if tensors := {own for own in outputs if own and own[0] not in known and own[0] not in attachments.weights}:
            bundles[OUTSIDE, box] = Bundle(tensors, [])
    return bundles if 1 < len(bundles) <= _FEW_ENTERING else {}


def _hands_on_a_result(flow: Dataflow, number: int, attachments: Attachments) -> bool:
    op = flow.nodes[number].kind
    return op in IDENTITY_LIKE and (op != "NoOp" or number not in attachments.members)


def carried_shapes(flow: Dataflow, bundle: Bundle, body: BodyShapes) -> tuple[Formulas, ...]:
    tensors = sorted((number, port or 0) for number, port in bundle.tensors)
    facts = (fact_of(body, flow.nodes[number], port) for number, port in tensors)
    return tuple(dict.fromkeys(to_formulas(fact.value_shape) for fact in facts))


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
