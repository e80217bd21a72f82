"""Folds nodes by the start of their names."""

import heapq
import re
from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from graphstat.graph.scopes import outer_scope
from graphstat.model.graph import Node
from graphstat.registry.families import INPUTS, RETURNS

_NEXT_SCOPE, _NEXT_WORD = re.compile(r"/?[^/]*"), re.compile(r"[/_]?[^/_]*")
_MANY_PARTS = 8
_ENDS = INPUTS | RETURNS


class Group(NamedTuple):
    """The nodes of one box."""

    title: str
    members: list[int]
    is_obstacle: bool = False
    remark: str = ""


def fold_at_depth(nodes: Sequence[Node], numbers: Sequence[int], depth: int) -> list[Group]:
    """A node that is in no scope has a box of its own."""
    groups = defaultdict(list)
    for number in numbers:
        groups[outer_scope(nodes[number].name.rpartition("/")[0], depth) or nodes[number].name].append(number)
    return [Group(title, members) for title, members in groups.items()]


class _Branch(NamedTuple):
    prefix: str
    members: list[int]
    suffix: str = ""
    """Shows that the prefix ends inside a scope's name, or that the box is a remainder."""
    can_open: bool = True


def fold_to_fit(nodes: Sequence[Node], numbers: Sequence[int], computing: Set[int], boxes: int) -> list[Group]:
    """Opens the scope with most `computing` nodes, for as long as its parts fit."""

    def weight(branch: _Branch) -> int:
        return sum(map(computing.__contains__, branch.members))

    total = len(computing)
    is_large = len(numbers) > 2 * boxes
    lightest = total / 12 if is_large else 0  # opening less would spend boxes on trivia
    closed: list[_Branch] = []
    pending = [(0, 0, _branch(nodes, list(numbers), 0))]
    while pending:
        negated, _, branch = heapq.heappop(pending)
        room, is_first = boxes - len(closed) - len(pending), not closed and not pending
        opened = _open(nodes, branch, room, is_large) if branch.can_open and (is_first or -negated > lightest) else []
        if len(opened) > room > 2 and (is_first or -negated > total / 2):  # too much to leave shut
            opened.sort(key=lambda part: (-weight(part), -len(part.members)))
            kept = room * 2 // 3
            rest = [number for part in opened[kept:] for number in part.members]
            opened[kept:] = [_Branch(branch.prefix, rest, f" ({len(opened) - kept:,} more)", can_open=False)]
        if 1 < len(opened) <= room:
            for part in opened:
                heapq.heappush(pending, (-weight(part), part.members[0], part))
        else:
            closed.append(branch)
    closed.sort(key=lambda branch: min(branch.members))
    return [Group((branch.prefix + branch.suffix).strip(), sorted(branch.members)) for branch in closed]


def _open(nodes: Sequence[Node], branch: _Branch, room: int, is_large: bool) -> list[_Branch]:
    """By scope, or by word, so that `conv2_block1_conv` and `conv2_block1_bn` can share the box `conv2_block1_*`."""
    start = len(branch.prefix)
    loose = [n for n in branch.members if "/" not in nodes[n].name[start + 1 :] and nodes[n].op not in _ENDS]
    gathered = set(loose) if is_large and _MANY_PARTS < len(loose) < len(branch.members) / 2 else set()
    others = [number for number in branch.members if number not in gathered]
    scopes, words = (_split(nodes, others, start, step) for step in (_NEXT_SCOPE, _NEXT_WORD))
    # Words make good boxes where they name stretches of the model, and poor ones where they name kinds of layer.
    word_of = {number: position for position, part in enumerate(words) for number in part.members}
    stretches = 1 + sum(word_of[one] != word_of[other] for one, other in pairwise(others))
    prefers_words = len(scopes) >= room or (is_large and len(scopes) > _MANY_PARTS and stretches <= 1.5 * len(words))
    parts = words if prefers_words and 1 < len(words) < len(scopes) else scopes
    return parts + [_Branch(branch.prefix, loose, " (loose nodes)", can_open=False)] * bool(gathered)


def _split(nodes: Sequence[Node], members: list[int], start: int, step: re.Pattern[str]) -> list[_Branch]:
    groups = defaultdict(list)
    for number in members:
        name = nodes[number].name
        match = step.match(name, start)
        groups[name[: match.end()] if match else name].append(number)
    return [_branch(nodes, group, len(prefix)) for prefix, group in groups.items()]


def _branch(nodes: Sequence[Node], members: list[int], known: int) -> _Branch:
    """With as many whole words as all the names start with."""
    names = [nodes[number].name for number in members]
    first, last = min(names), max(names)
    length = next((n for n in range(known, len(first)) if first[n] != last[n]), len(first))
    while length > known and not all(name[length : length + 1] in ("", "/", "_") for name in names):
        length = max(first.rfind("/", 0, length), first.rfind("_", 0, length), known)
    is_scope = all(name[length : length + 1] in ("", "/") for name in names)
    return _Branch(first[:length], members, "" if is_scope else "_*" if length else "*")
