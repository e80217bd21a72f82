"""The values of small tensors, as far as they are known. Only the ops that compute shapes are followed."""

import itertools
import math
import operator
import struct
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, TypeAlias

from graphstat.shapes.facts import Value, Values
from graphstat.shapes.rules.arrays import concat_parts
from graphstat.shapes.site import Site
from graphstat.shapes.sizes import axis_of, broadcast, count, known, plus, times
from graphstat.shapes.strided import cuts

Fold: TypeAlias = Callable[[Site, int, list[int]], Iterable[Value] | None]
"""From a node, one of its ports and that output's shape to its flat values."""


def stored_as(dtype: str, values: Iterable[Value]) -> Values:
    """As the dtype would hold them. None if none is known."""
    convert = _CONVERSIONS[dtype]
    stored = tuple([None if value is None else convert(value) for value in values])
    return stored if not stored or stored.count(None) < len(stored) else None


def _integer(bits: int) -> Callable[[Any], Value]:
    return lambda value: value if isinstance(value, str) else int(value) if abs(value) < 2**bits else None


def _float(code: str) -> Callable[[Any], Value]:
    def convert(value: Any) -> Value:
        return (
            None
            if isinstance(value, str) or not abs(value) < 1e38
            else struct.unpack(code, struct.pack(code, value))[0]
        )

    return convert


_CONVERSIONS: dict[str, Callable[[Any], Value]] = {
    "int32": _integer(31),
    "int64": _integer(63),
    "float32": _float("f"),
    "float64": _float("d"),
    "bool": lambda value: None if isinstance(value, str) else int(bool(value)),
}
FOLDED_DTYPES = frozenset(_CONVERSIONS)


def _take(
    site: Site, slot: int, indices: Sequence[Iterable[int] | None], order: Sequence[int] = ()
) -> list[Value] | None:
    """An input's values at every combination of one index for each axis, with the axes walked in this order."""
    shape, values = known(site.shape(slot)), site.values(slot)
    if shape is None or values is None or None in indices:
        return None
    steps = [[index * math.prod(shape[axis + 1 :]) for index in along or ()] for axis, along in enumerate(indices)]
    return [values[sum(offsets)] for offsets in itertools.product(*([steps[axis] for axis in order] or steps))]


def _along(site: Site, slot: int, axis: int | None, indices: Iterable[int] | None) -> list[Value] | None:
    """All of each other axis."""
    shape = known(site.shape(slot))
    if shape is None or axis is None:
        return None
    axis = axis_of(axis, len(shape))
    return _take(site, slot, [indices if position == axis else range(size) for position, size in enumerate(shape)])


def _repeated(site: Site, slot: int, shape: list[int]) -> list[Value] | None:
    """An input broadcast or tiled to this shape."""
    own = known(site.shape(slot))
    if own is None or len(own) > len(shape):
        return None
    inner = shape[len(shape) - len(own) :]
    values = _take(site, slot, [[index % size for index in range(full)] for size, full in zip(own, inner, strict=True)])
    return values and values * math.prod(shape[: len(shape) - len(own)])


def _each(function: Callable[..., Value]) -> Fold:
    def fold(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
        columns = [_repeated(site, slot, shape) or [None] * math.prod(shape) for slot in range(len(site.inputs))]
        return map(function, *columns)

    return fold


def _on_numbers(function: Callable[..., Any], on_sizes: Callable[..., Value] | None = None) -> Callable[..., Value]:
    def apply(*values: Value) -> Any:
        if all(isinstance(value, int | float) for value in values):
            try:
                return function(*values)
            except ArithmeticError:
                return None
        return on_sizes(*values) if on_sizes and not any(isinstance(value, float) for value in values) else None

    return apply


def _divide(one: Any, other: Any) -> Any:
    """Integers round towards zero."""
    return one / other if isinstance(one, float) else abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1)


def _select(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    if site.node.op == "Select" and site.shape(0) not in ((), tuple(shape)):
        return None
    return _each(lambda test, yes, no: yes if test == 1 or yes == no else no if test == 0 else None)(site, port, shape)


def _reduce(function: Callable[..., Value], empty: Value = None) -> Fold:
    def fold(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
        values = site.values(0)
        if values is None or math.prod(shape) != 1:
            return values if len(values or ()) == math.prod(shape) else None
        return [reduce(function, values) if values else empty]

    return fold


def _join(site: Site, slots: Iterable[int], axis: int | None, shape: list[int]) -> Iterable[Value] | None:
    parts = [site.values(slot) for slot in slots]
    if axis is None or None in parts:
        return None
    rows = math.prod(shape[: axis_of(axis, len(shape))])
    return [v for row in range(rows) for p in parts if p for v in p[row * len(p) // rows : (row + 1) * len(p) // rows]]


def _slice(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    begins, whole = site.numbers(1), known(site.shape(0))
    if begins is None or whole is None:
        return None
    spans = [range(full)[begin : begin + size] for begin, size, full in zip(begins, shape, whole, strict=True)]
    return _take(site, 0, spans)


def _strided_slice(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    taken = cuts(site, site.shape(0) or ())
    return None if taken is None else _take(site, 0, [cut.indices for cut in taken if cut])


def _gather(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    axis, indices, whole = site.number(2) if len(site.inputs) > 2 else 0, site.numbers(1), known(site.shape(0))
    if axis is None or indices is None or whole is None or site.attr("batch_dims", int, 0):
        return None
    return _along(site, 0, axis, indices) if all(0 <= index < whole[axis] for index in indices) else None


def _split(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    is_even = site.node.op == "Split"
    axis = site.number(0 if is_even else 2)
    if axis is None:
        return None
    before = [shape[axis]] * port if is_even else known((site.as_shape(1) or (None,) * port)[:port])
    return None if before is None else _along(site, int(is_even), axis, range(sum(before), sum(before) + shape[axis]))


def _reverse(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    if (axes := site.numbers(1)) is None:
        return None
    flipped = {axis_of(axis, len(shape)) for axis in axes}
    return _take(site, 0, [range(size)[:: -1 if axis in flipped else 1] for axis, size in enumerate(shape)])


def _transpose(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    order = site.numbers(1)
    return _take(site, 0, [range(size) for size in known(site.shape(0)) or ()], order) if order else None


def _pad(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    margins, values = site.numbers(1), site.values(0)
    if len(shape) != 1 or margins is None or values is None:
        return None
    filler = (site.values(2) or (None,))[0] if len(site.inputs) > 2 else 0
    return [*[filler] * margins[0], *values, *[filler] * margins[1]]


def _range(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    start, step = site.number(0), site.number(2)
    return None if start is None or step is None else range(start, start + step * shape[0], step)


def _invert_permutation(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    order = site.numbers(0)
    return None if order is None else sorted(range(len(order)), key=order.__getitem__)


def _stitch(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    values: dict[int, Value] = {}
    for index_slot, slot in zip(site.named("indices"), site.named("data"), strict=True):
        indices = site.numbers(index_slot) or []
        values |= zip(indices, site.values(slot) or [None] * len(indices), strict=False)
    return map(values.get, range(shape[0])) if len(shape) == 1 else None


def _concat_offset(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    if (axis := site.number(0)) is None:
        return None
    axis = axis_of(axis, shape[0])
    offset = plus(*((site.as_shape(1 + earlier, shape[0]) or ())[axis] for earlier in range(port)))
    return [offset if position == axis else 0 for position in range(shape[0])]


def _permute_format(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    source, target = site.attr("src_format", bytes), site.attr("dst_format", bytes)
    return _along(site, 0, 0, map(source.index, target)) if shape[:1] == [len(source)] else None


def _flat(site: Site, port: int, shape: list[int]) -> Iterable[Value] | None:
    return site.values(0)


_add, _multiply = _on_numbers(operator.add, plus), _on_numbers(operator.mul, times)
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Sub": operator.sub,
    "Neg": operator.neg,
    "Abs": abs,
    "Square": lambda value: value * value,
    "Minimum": min,
    "Maximum": max,
    "Div": _divide,
    "RealDiv": _divide,
    "FloorDiv": operator.floordiv,
    "FloorMod": operator.mod,
    "Floor": math.floor,
    "Ceil": math.ceil,
    "Round": round,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
    "LogicalAnd": min,
    "LogicalOr": max,
    "LogicalNot": operator.not_,
}
# These need no input's values.
MEASURES: dict[str, Fold] = {
    **dict.fromkeys(("Shape", "ShapeN"), lambda site, port, shape: site.shape(port)),
    "VariableShape": lambda site, port, shape: site.held(0),
    "Size": lambda site, port, shape: [count(site.shape(0))],
    "Rank": lambda site, port, shape: [None if (own := site.shape(0)) is None else len(own)],
    "ZerosLike": lambda site, port, shape: [0] * math.prod(shape),
    "OnesLike": lambda site, port, shape: [1] * math.prod(shape),
}
FOLDS: dict[str, Fold] = {
    **{op: _each(_on_numbers(function)) for op, function in _ARITHMETIC.items()},
    **dict.fromkeys(("Reshape", "Squeeze", "ExpandDims", "Cast"), _flat),
    **dict.fromkeys(("Add", "AddV2"), _each(_add)),
    **dict.fromkeys(("Select", "SelectV2"), _select),
    **dict.fromkeys(("Gather", "GatherV2"), _gather),
    **dict.fromkeys(("Split", "SplitV"), _split),
    **dict.fromkeys(("Pad", "PadV2"), _pad),
    **dict.fromkeys(("Tile", "BroadcastTo"), lambda site, port, shape: _repeated(site, 0, shape)),
    **dict.fromkeys(("Concat", "ConcatV2"), lambda site, port, shape: _join(site, *concat_parts(site), shape)),
    "Mul": _each(_multiply),
    "AddN": _each(lambda *values: reduce(_add, values)),
    "Sum": _reduce(_add, 0),
    "Prod": _reduce(_multiply, 1),
    "Min": _reduce(_on_numbers(min)),
    "Max": _reduce(_on_numbers(max)),
    "All": _reduce(_on_numbers(min), 1),
    "Any": _reduce(_on_numbers(max), 0),
    "Pack": lambda site, port, shape: _join(site, range(len(site.inputs)), site.attr("axis", int), shape),
    "Unpack": lambda site, port, shape: _along(site, 0, site.attr("axis", int), [port]),
    "Fill": lambda site, port, shape: _repeated(site, 1, shape),
    "BroadcastArgs": lambda site, port, shape: broadcast(site.as_shape(0), site.as_shape(1)),
    "Slice": _slice,
    "StridedSlice": _strided_slice,
    "ReverseV2": _reverse,
    "Transpose": _transpose,
    "Range": _range,
    "InvertPermutation": _invert_permutation,
    "DynamicStitch": _stitch,
    "ConcatOffset": _concat_offset,
    "DataFormatVecPermute": _permute_format,
}
