"""Which boxes of the tree a drawing shows."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from graphstat.analyses.boxes.attachments import Attachments
from graphstat.analyses.boxes.box import BoxTree
from graphstat.graph.scopes import outer_scope
from graphstat.ir.graph import Node

_FEW_OPS = 20


class Group(NamedTuple):
    """The nodes of one box."""

    title: str
    members: list[int]
    is_obstacle: bool = False
    remark: str = ""
    repeats: int = 1
    is_one_op: bool = False
    """The first member's. The others are attached to it."""
    frames: tuple[str, ...] = ()
    """The open scopes that it is in, the outermost first."""


def group_at_depth(nodes: Sequence[Node], scopes: Sequence[str], attachments: Attachments, depth: int) -> list[Group]:
    """A node that is in no scope has a box of its own."""
    groups = defaultdict(list)
    for number, members in attachments.members.items():
        groups[outer_scope(scopes[number], depth) or nodes[number].name].append(members)
    return [
        Group(title, [number for members in boxes for number in members], is_one_op=len(boxes) == 1)
        for title, boxes in groups.items()
    ]


def group_to_fit(root: BoxTree, boxes: int) -> list[Group]:
    """Opens the box with most of the forward pass, for as long as its parts fit. Of repeated blocks, only the first."""
    closed, ties = list[tuple[BoxTree, tuple[str, ...]]](), count()
    pending: list[tuple[int, int, BoxTree, tuple[str, ...]]] = [(0, next(ties), root, ())]
    while pending:
        *_, box, frames = heapq.heappop(pending)
        box, *rest = _first_and_rest(box) if box.repeats > 1 and box.forward > root.forward / 3 else [box]
        closed += [(own, frames) for own in rest]
        fits = len(closed) + len(pending) + len(box.parts) <= boxes and box.repeats == 1
        if box.parts and (box is root or (fits and (rest or _is_worth_opening(box, root)))):
            inner = frames if box.inner_scope in ("", *frames) else (*frames, box.inner_scope)
            for part in box.parts:
                heapq.heappush(pending, (-part.forward, next(ties), part, inner))
        else:
            closed.append((box, frames))
    return [
        Group(own.title_within(), own.members, repeats=own.repeats, is_one_op=not own.parts, frames=frames)
        for own, frames in sorted(closed, key=lambda item: item[0].position)
    ]


def _is_worth_opening(box: BoxTree, root: BoxTree) -> bool:
    """A layer stays shut, unless the graph is small or the layer is most of it."""
    has_layers = 3 * sum(bool(part.parts) for part in box.parts) >= len(box.parts) or box.size > _FEW_OPS * 3
    return root.size <= _FEW_OPS or box.forward > root.forward * (1 / 8 if has_layers else 2 / 3)


def _first_and_rest(box: BoxTree) -> list[BoxTree]:
    blocks = _blocks(box)
    if not blocks[0].parts:
        return [box]
    return [blocks[0], BoxTree.of_run(blocks[1:], box.scope, len(blocks) - 1)]


def _blocks(box: BoxTree) -> Sequence[BoxTree]:
    if len(box.parts) == box.repeats:
        return box.parts
    return [block for part in box.parts for block in (_blocks(part) if part.repeats > 1 else [part])]
