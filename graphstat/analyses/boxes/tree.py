"""Groups nodes by scope, and then groups further each scope that has too many parts."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from functools import cache
from itertools import takewhile
from operator import attrgetter, eq
from statistics import median_low
from typing import NamedTuple

from graphstat.analyses.boxes.attachments import Attachments, attach
from graphstat.analyses.boxes.box import BoxTree
from graphstat.analyses.boxes.grouping import Grouper
from graphstat.analyses.boxes.labels import makes_a_layer
from graphstat.graph.dataflow import Dataflow

_MAX_DEPTH = 20
_LAYER_OP = 8


class Hierarchy(NamedTuple):
    root: BoxTree | None
    """It always has parts. None if there are no nodes."""
    attachments: Attachments


class _Leaf(NamedTuple):
    scope: tuple[str, ...]
    box: BoxTree
    kept_within: int
    """How many levels of its scope all its consumers in the forward pass are in."""


def hierarchy_of(
    flow: Dataflow, numbers: Collection[int], scopes: Sequence[str], variables: Container[int]
) -> Hierarchy:
    attachments = attach(flow, numbers, variables)
    levels = cache(lambda scope: tuple(scope.split("/", _MAX_DEPTH)) if scope else ())
    shared = cache(lambda one, other: sum(takewhile(bool, map(eq, levels(one), levels(other)))))
    leaves = []
    for position, (number, members) in enumerate(attachments.members.items()):
        node, own = flow.nodes[number], scopes[number]
        scope = own if node.name.startswith(f"{own}/") else ""  # a variable's may be its user's
        forward = 0 if number in attachments.gradients else _LAYER_OP if makes_a_layer(node.kind) else 1
        name = node.name[len(scope) + bool(scope) :]
        box = BoxTree(scope, name, "", members, (), 1, forward, position, hash(node.op))
        readers = [scopes[user] for user, _ in flow.consumers[number] if user not in attachments.gradients]
        leaves.append(_Leaf(levels(own), box, min([shared(own, other) for other in readers], default=_MAX_DEPTH)))
    if not leaves:
        return Hierarchy(None, attachments)
    root = _scope_box((), leaves, Grouper(flow, attachments.weights))
    return Hierarchy(root if root.parts else BoxTree.of([root], "", ""), attachments)


def _scope_box(path: tuple[str, ...], leaves: list[_Leaf], grouper: Grouper) -> BoxTree:
    """A scope with one part is that part."""
    if len(leaves) == 1:
        return leaves[0].box
    depth, parts, inner = len(path), [], defaultdict(list)
    for leaf in leaves:
        if len(leaf.scope) == depth:
            parts.append(leaf.box)
        else:
            inner[leaf.scope[depth]].append(leaf)
    parts += [_scope_box((*path, name), own, grouper) for name, own in inner.items()]
    if len(parts) == 1:
        return parts[0]
    grouped = grouper.grouped(sorted(parts, key=attrgetter("position")), "/".join(path))
    box = BoxTree.of(grouped, "/".join(path[:-1]), "".join(path[-1:]))
    # A layer stands where its results are made. Its updates and its setting up may be anywhere.
    if results := [leaf.box.position for leaf in leaves if leaf.kept_within < depth]:
        box.position = median_low(results)
    return box
