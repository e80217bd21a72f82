"""Compares the nodes that two bodies have in common, and the functions around them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from graphstat.dataflow import Dataflow
from graphstat.diff.attrs import AttrComparer
from graphstat.model.attrs import Attrs, AttrValue, dtype_name
from graphstat.model.graph import Graph, Node, Signature
from graphstat.model.shape import format_dims

_COUNTER = re.compile(r"_[0-9]+(?=___redundant_placeholder)")  # these arguments are named after their function

Detail: TypeAlias = AttrValue | str | tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Change:
    name: str | None
    """None for a change to a function itself, or to a signature."""
    function: str | None
    """Its name in the new graph."""
    field: str
    old: Detail
    new: Detail


class BodyComparer:
    def __init__(self, old: Dataflow, new: Dataflow, attrs: AttrComparer, new_name_of: Mapping[str, str]) -> None:
        self._old, self._new, self._attrs, self._new_name_of = old, new, attrs, new_name_of
        self._compared: dict[
            tuple[str, str, int, int], list[tuple[str, Detail, Detail]]
        ] = {}  # nodes share their attrs

    def nodes(self, old_number: int, new_number: int) -> Iterator[Change]:
        old, new = self._old.nodes[old_number], self._new.nodes[new_number]
        fields: list[tuple[str, Detail, Detail]] = []
        if self._new_name_of.get(old.op, old.op) != new.op:
            fields.append(("op", old.op, new.op))
        if old.device != new.device:
            fields.append(("device", old.device or None, new.device or None))
        if old.inputs != new.inputs:
            before, after = self._old.input_names(old_number), self._new.input_names(new_number)
            fields += _unequal(inputs=(tuple(before[0]), tuple(after[0])))
            fields += _unequal(control_inputs=(tuple(sorted(set(before[1]))), tuple(sorted(set(after[1])))))
        key = old.op, new.op, id(old.attrs), id(new.attrs)
        if key not in self._compared:
            self._compared[key] = self._attr_fields(_with_defaults(self._old, old), _with_defaults(self._new, new))
        return (Change(new.name, self._new.name, *field) for field in fields + self._compared[key])

    def functions(self) -> Iterator[Change]:
        """A function's arguments, results and attrs."""
        old, new = self._old.function, self._new.function
        if old is None or new is None:
            return
        fields = _unequal(
            arguments=(_arguments(self._old), _arguments(self._new)),
            returns=(_returns(self._old), _returns(self._new)),
            control_returns=(old.control_returns, new.control_returns),
        )
        yield from (Change(None, new.name, *field) for field in fields + self._attr_fields(old.attrs, new.attrs))
        if _arguments(self._old) == _arguments(self._new):
            for numbers in zip(self._old.arguments, self._new.arguments, strict=True):
                yield from self.nodes(*numbers)

    def _attr_fields(self, old: Attrs, new: Attrs) -> list[tuple[str, Detail, Detail]]:
        return [(f"attr:{key}", one, other) for key, one, other in self._attrs.differences(old, new)]


def signature_changes(old: Graph, new: Graph) -> Iterator[Change]:
    before, after = ({signature.key: _tensors(signature) for signature in graph.signatures} for graph in (old, new))
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            yield Change(None, None, f"signature:{key}", before.get(key), after.get(key))


def _unequal(**fields: tuple[Detail, Detail]) -> list[tuple[str, Detail, Detail]]:
    return [(field, old, new) for field, (old, new) in fields.items() if old != new]


def _with_defaults(flow: Dataflow, node: Node) -> Attrs:
    spec = flow.catalog.spec(node.op)
    return {**spec.defaults, **node.attrs} if spec else node.attrs


def _arguments(flow: Dataflow) -> tuple[str, ...]:
    arguments = flow.nodes[flow.arguments.start :]
    return tuple(f"{_COUNTER.sub('', node.name)}: {dtype_name(node.attrs['T'])}" for node in arguments)


def _returns(flow: Dataflow) -> tuple[str, ...]:
    return tuple(flow.tensor_name(output) if output else "?" for output in flow.returns)


def _tensors(signature: Signature) -> tuple[str, ...]:
    return tuple(f"{t.key} = {t.name} {t.dtype} {format_dims(t.shape)}" for t in signature.inputs + signature.outputs)
