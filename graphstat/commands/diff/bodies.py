"""Compares the nodes that two bodies have in common, and the functions around them. Attrs compare by meaning."""

import fnmatch
import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from graphstat.commands.diff.structure import RECORDED_SHAPES, holds_names, lists_saved_objects
from graphstat.formats.shardings.attrs import readable_attrs
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import Attrs, AttrValue, FunctionRef, colocation, dtype_name
from graphstat.ir.graph import Node, TensorType
from graphstat.ir.shape import format_dims

# Attrs in which TensorFlow keeps a number that differs in each run.
_COUNTED = {
    "_gradient_op_type": re.compile(rb"-[0-9]+$"),
    "_user_specified_name": re.compile(rb"^[0-9]+$"),
}
_NAMES_A_FUNCTION = ("forward_function_name", "backward_function_name", "_original_func_name")
_COUNTER = re.compile(r"_[0-9]+(?=___redundant_placeholder)")  # these arguments are named after their function

Detail: TypeAlias = AttrValue | str | tuple[str, ...]
_Field: TypeAlias = tuple[str, Detail, Detail]


class Side(NamedTuple):
    functions: Mapping[str, str]
    """From a function's name here to the name that both sides know it by."""
    clusters: Mapping[str, str]


class AttrComparer:
    def __init__(self, old: Side, new: Side, ignored: Collection[str]) -> None:
        self._old, self._new = old, new
        self._ignored = re.compile("|".join(map(fnmatch.translate, ignored)) or "(?!)")

    def ignores(self, key: str) -> bool:
        return self._ignored.match(key) is not None

    def differences(self, old: Attrs, new: Attrs) -> Iterator[tuple[str, AttrValue, AttrValue]]:
        for key in sorted(old.keys() | new.keys()):
            one, other = old.get(key), new.get(key)
            if key in RECORDED_SHAPES and None in (one, other):
                continue
            if not self.ignores(key) and _meaning(self._old, key, one) != _meaning(self._new, key, other):
                yield key, one, other


def _meaning(side: Side, key: str, value: AttrValue) -> object:
    if isinstance(value, tuple):
        return [_meaning(side, key, item) for item in value] or None
    if isinstance(value, FunctionRef):
        attrs = {name: _meaning(side, name, inner) for name, inner in value.attrs.items()}
        return side.functions.get(value.name, value.name), attrs
    if isinstance(value, bytes) and key in _COUNTED:
        return _COUNTED[key].sub(b"", value)
    if isinstance(value, bytes) and (key == "_XlaCluster" or key in _NAMES_A_FUNCTION):
        name = value.decode(errors="backslashreplace")
        return (side.clusters if key == "_XlaCluster" else side.functions).get(name, name)
    # As text, NaN equals itself, and 1, 1.0 and true differ.
    return repr(value) if isinstance(value, int | float) else value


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
    def __init__(
        self,
        old: Dataflow,
        new: Dataflow,
        attrs: AttrComparer,
        new_name_of: Mapping[str, str],
        node_names: Mapping[str, str] | None,
    ) -> None:
        """`new_name_of` is for functions. `node_names` is for nodes, and None where those are paired by name."""
        self._node_names = node_names
        self._old, self._new, self._attrs, self._new_name_of = old, new, attrs, new_name_of
        self._compared: dict[Hashable, list[_Field]] = {}

    def changes(self, pairs: Iterable[tuple[int, int]]) -> Iterator[Change]:
        """In the function around them, then in each pair of an old and a new node."""
        yield from self._function_changes()
        for numbers in pairs:
            yield from self._node_changes(*numbers)

    def _node_changes(self, old_number: int, new_number: int) -> Iterator[Change]:
        old, new = self._old.nodes[old_number], self._new.nodes[new_number]
        fields: list[_Field] = []
        if self._new_name_of.get(old.op, old.op) != new.op:
            fields.append(("op", old.op, new.op))
        if old.device != new.device:
            fields.append(("device", old.device or None, new.device or None))
        fields += _unequal(types=(_types(old), _types(new))) if old.result_types and new.result_types else ()
        if old.inputs != new.inputs or self._node_names:
            before = [self._with_new_names(names) for names in self._old.input_names(old_number)]
            after = self._new.input_names(new_number)
            fields += _unequal(inputs=(tuple(before[0]), tuple(after[0])))
            fields += _unequal(control_inputs=(tuple(sorted(set(before[1]))), tuple(sorted(set(after[1])))))
        operations = self._old.operations[old_number], self._new.operations[new_number]
        key = operations, colocation(old.attrs), colocation(new.attrs)
        if key not in self._compared:
            self._compared[key] = self._attr_fields(_with_defaults(self._old, old), _with_defaults(self._new, new))
        in_attrs = self._compared[key]
        is_exempt = lists_saved_objects if self._node_names is None else holds_names
        if in_attrs and is_exempt(self._new, new_number):
            in_attrs = [field for field in in_attrs if field[0] != "attr:value"]
        return (Change(new.name, self._new.name, *field) for field in fields + in_attrs)

    def _with_new_names(self, old_names: Iterable[str]) -> tuple[str, ...]:
        return tuple(with_new_name(name, self._node_names or {}) for name in old_names)

    def _function_changes(self) -> Iterator[Change]:
        """A function's arguments, results and attrs."""
        old, new = self._old.function, self._new.function
        if old is None or new is None:
            return
        arguments = _arguments(self._old, self._node_names or {}), _arguments(self._new, {})
        control_returns = self._with_new_names(old.control_returns), new.control_returns
        fields = _unequal(
            arguments=arguments,
            returns=(self._with_new_names(_returns(self._old)), _returns(self._new)),
            control_returns=(tuple(sorted(control_returns[0])), tuple(sorted(control_returns[1]))),
        )
        yield from (Change(None, new.name, *field) for field in fields + self._attr_fields(old.attrs, new.attrs))
        if arguments[0] == arguments[1]:
            for numbers in zip(self._old.arguments, self._new.arguments, strict=True):
                yield from self._node_changes(*numbers)

    def _attr_fields(self, old: Attrs, new: Attrs) -> list[_Field]:
        return [(f"attr:{key}", one, other) for key, one, other in self._attrs.differences(old, new)]


def _unequal(**fields: tuple[Detail, Detail]) -> list[_Field]:
    return [(field, old, new) for field, (old, new) in fields.items() if old != new]


def _with_defaults(flow: Dataflow, node: Node) -> Attrs:
    spec = flow.catalog.spec(node.op)
    return {**(spec.defaults if spec else {}), **readable_attrs(node)}


def _types(node: Node) -> tuple[str, ...]:
    return tuple(kind.written or _spelled(kind) for kind in node.result_types or ())


def _spelled(kind: TensorType) -> str:
    """Several scales belong to a constant, and are compared with its values."""
    text = f"{kind.dtype.name or '?'} {format_dims(kind.shape.dims)}"
    if kind.quantization and len(kind.quantization.scales) == 1:
        text += f", scale {kind.quantization.scales[0]:.9g}, zero at {kind.quantization.zero_points[0]:g}"
    return text


def with_new_name(tensor: str, node_names: Mapping[str, str]) -> str:
    node, colon, port = (tensor, "", "") if tensor in node_names else tensor.rpartition(":")
    return node_names.get(node, node) + colon + port


def _arguments(flow: Dataflow, node_names: Mapping[str, str]) -> tuple[str, ...]:
    arguments = flow.nodes[len(flow.body) :]
    names = [_COUNTER.sub("", node_names.get(node.name, node.name)) for node in arguments]
    dtypes = [dtype_name(flow.output_dtype((number, 0))) for number in range(len(flow.body), len(flow.nodes))]
    return tuple(f"{name}: {dtype}" for name, dtype in zip(names, dtypes, strict=True))


def _returns(flow: Dataflow) -> tuple[str, ...]:
    return tuple(flow.tensor_name(output) if output else "?" for output in flow.returns)
