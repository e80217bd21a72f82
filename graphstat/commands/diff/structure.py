"""Pairs the nodes of two bodies by what they compute and what reads them, whatever they are called."""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from graphstat.formats.containers import container_of
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.scopes import without_counters
from graphstat.ir.attrs import AttrValue, FunctionRef
from graphstat.ir.graph import Node
from graphstat.ops.families import CONSTANTS, SAVER_FUNCTIONS

NAME_ATTRS = (
    "shared_name",
    "debug_name",
    "frame_name",
    "_class",
    "_user_specified_name",
    "api_implements",
    "_has_manual_control_dependencies",
    "channel_id",
)
"""They repeat a name, or hold something that differs from one build to the next."""
RECORDED_SHAPES = ("_output_shapes", "_input_shapes")
"""The same graph may be saved with these or without."""
_TAKE_NAMES = {"SaveV2", "RestoreV2", "Assert"}
_NUMBERS = re.compile(r"\.(?:[0-9]+|clone)\b")


def without_numbers(name: str) -> str:
    """Those that XLA adds. `add.3`, `add.12.clone` and `add` are all `add`."""
    return _NUMBERS.sub("", name)


def lists_saved_objects(flow: Dataflow, number: int) -> bool:
    """Whether it is the string in which a SavedModel's saver describes the objects, in an order that varies."""
    callees = [flow.graph.callees(node) for node in _readers_of_string(flow, number)]
    is_file_name = any(slot == 0 for _, slot in flow.consumers[number])
    return bool(callees) and not is_file_name and all(own and own[0].startswith(SAVER_FUNCTIONS) for own in callees)


def holds_names(flow: Dataflow, number: int) -> bool:
    """Whether it is a string that only a saver or an assertion reads, so that it changes with the names."""
    ops = {node.op for node in _readers_of_string(flow, number)}
    return bool(ops) and (ops <= _TAKE_NAMES or lists_saved_objects(flow, number))


def _readers_of_string(flow: Dataflow, number: int) -> list[Node]:
    is_string = flow.nodes[number].kind in CONSTANTS and flow.output_dtype((number, 0)).name == "string"
    return [flow.nodes[consumer] for consumer, _ in flow.consumers[number]] if is_string else []


class _Body:
    """Each list has a key for each node."""

    def __init__(self, flow: Dataflow) -> None:
        self.flow = flow
        self.names = [node.name for node in flow.nodes]
        if container_of(flow.graph).has_numbered_names:
            self.names = list(map(without_numbers, self.names))
        self.stems = list(map(without_counters, self.names))
        self.ops = ["a call" if node.op in flow.graph.function_by_name else node.op for node in flow.nodes]

    @cached_property
    def _labels(self) -> list[int]:
        attrs = self.flow.per_operation(lambda flow, number: _attrs_hash(flow.nodes[number]))
        labels = [hash((op, 0 if holds_names(self.flow, n) else attrs[n])) for n, op in enumerate(self.ops)]
        labels[len(self.flow.body) :] = range(len(self.flow.arguments))
        return labels

    @cached_property
    def upstream(self) -> list[int]:
        """A hash of the node and all that it needs."""
        hashes, flow = self._labels.copy(), self.flow
        for number in flow.order:
            inputs = tuple((hashes[source], port) for source, port in flow.data_inputs(number))
            hashes[number] = hash((hashes[number], inputs, *sorted(hashes[own] for own in flow.controls[number])))
        return hashes

    @cached_property
    def downstream(self) -> list[int]:
        """A hash of the node and all that reads it."""
        return self._with_readers(self._labels)

    @cached_property
    def surroundings(self) -> list[int]:
        """Also of all that those readers need, which tells one weight from another."""
        return self._with_readers(self.upstream)

    def _with_readers(self, own_hashes: list[int]) -> list[int]:
        hashes, flow = own_hashes.copy(), self.flow
        for position, output in enumerate(flow.returns):
            if output:
                hashes[output[0]] = hash((hashes[output[0]], position))
        for number in reversed(flow.order):
            readers = sorted((hashes[own], slot, flow.input_port(own, slot)) for own, slot in flow.consumers[number])
            hashes[number] = hash((hashes[number], *readers))
        return hashes

    def neighbours(self, number: int) -> Iterable[tuple[int, Hashable]]:
        """Each with how it is joined to the node. A slot means the same only among as many slots."""
        flow = self.flow
        slots = len(flow.inputs[number])
        yield from ((own[0], ("input", slot, slots)) for slot, own in enumerate(flow.inputs[number]) if own)
        yield from ((user, ("consumer", slot, len(flow.inputs[user]))) for user, slot in flow.consumers[number])
        yield from ((source, "control") for source in flow.controls[number])


def _attrs_hash(node: Node) -> int:
    keys = node.attrs.keys() - {*NAME_ATTRS, *RECORDED_SHAPES}
    return hash(frozenset((key, _comparable(node.attrs[key])) for key in keys))


def _comparable(value: AttrValue) -> Hashable:
    """A tensor hashes by its dtype and shape, so new weights don't part a pair."""
    if isinstance(value, tuple):
        return tuple(map(_comparable, value))
    return None if isinstance(value, FunctionRef) else repr(value) if isinstance(value, float) else value


def pair_by_structure(old_flow: Dataflow, new_flow: Dataflow, known: Mapping[int, int]) -> dict[int, int]:
    """From old numbers to new ones, beginning with those that are known. The surest kinds of likeness come first."""
    old, new = _Body(old_flow), _Body(new_flow)
    pairs = _Pairs(old, new, known)

    def keys(*kinds: str) -> list[list[Hashable]]:
        return [list(zip(*(getattr(body, kind) for kind in kinds), strict=True)) for body in (old, new)]

    stems = keys("ops", "stems")
    pairs.add_alike(*keys("surroundings", "names"))
    pairs.add_alike(*keys("surroundings"), breaks_ties=True)
    for likeness in ("names", "stems"):
        pairs.add_alike(*keys("downstream", likeness))
        pairs.add_alike(*keys("upstream", likeness))
    pairs.add_alike(old.upstream, new.upstream)
    pairs.add_alike(old.downstream, new.downstream)
    pairs.add_alike(*stems)
    pairs.add_neighbours(list(pairs.new_of.items()), old.ops, new.ops)
    pairs.add_alike(*stems, breaks_ties=True)
    pairs.add_alike(old.names, new.names)
    return pairs.new_of


class _Pairs:
    def __init__(self, old: _Body, new: _Body, known: Mapping[int, int]) -> None:
        self._old, self._new = old, new
        self.new_of = dict(known)
        self._taken = set(known.values())

    def add_alike(
        self, old_keys: Sequence[Hashable], new_keys: Sequence[Hashable], *, breaks_ties: bool = False
    ) -> None:
        """Those that alone have their key. A tie goes by the neighbours, and then by the order in the file."""
        self.add_neighbours(list(self.new_of.items()), old_keys, new_keys)
        groups = self._free_by_key(enumerate(old_keys), enumerate(new_keys))
        for olds, news in sorted(groups, key=lambda group: len(group[0])):
            if breaks_ties or len(olds) == len(news) == 1:
                free = (number for number in news if number not in self._taken)
                for old in olds:
                    if old not in self.new_of and (new := next(free, None)) is not None:
                        self._add(old, new)
                        self.add_neighbours([(old, new)], old_keys, new_keys)

    def add_neighbours(
        self, starts: list[tuple[int, int]], old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]
    ) -> None:
        """Two nodes with one key that are joined in the same way to a pair are a pair too."""
        pending = deque(starts if len(self.new_of) < min(len(old_keys), len(new_keys)) else ())
        while pending:
            old, new = pending.popleft()
            around_old = ((number, (join, old_keys[number])) for number, join in self._old.neighbours(old))
            around_new = ((number, (join, new_keys[number])) for number, join in self._new.neighbours(new))
            for olds, news in self._free_by_key(around_old, around_new):
                if len(olds) == len(news) == 1 and olds[0] not in self.new_of and news[0] not in self._taken:
                    self._add(olds[0], news[0])
                    pending.append((olds[0], news[0]))

    def _free_by_key(
        self, olds: Iterable[tuple[int, Hashable]], news: Iterable[tuple[int, Hashable]]
    ) -> list[tuple[list[int], list[int]]]:
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (keyed, paired) in enumerate(((olds, self.new_of.keys()), (news, self._taken))):
            for number, key in keyed:
                if number not in paired:
                    groups[key][side].append(number)
        return list(groups.values())

    def _add(self, old: int, new: int) -> None:
        self.new_of[old] = new
        self._taken.add(new)
