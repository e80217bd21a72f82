"""The values of small tensors, as far as they are known. Only the ops that compute shapes are followed.

A value is TensorFlow's to the last bit, or it is unknown.
"""

import itertools
import math
import operator
import struct
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

from graphstat.ir.polynomial import Polynomial
from graphstat.ir.sizes import axis_of, broadcast, count, exact, known, plus, times, truncated_quotient
from graphstat.ops.facts import Ratio, Value, Values, chosen_value, is_ordinary
from graphstat.ops.formula_values import ON_FORMULAS
from graphstat.ops.rows.arrays import concat_parts
from graphstat.ops.rows.indexing import axis_slices
from graphstat.ops.rule import Context

Fold: TypeAlias = Callable[[Context, int, list[int]], Iterable[Value] | None]
"""From a node, one of its ports and that output's shape to its flat values."""


def stored_as(dtype: str, values: Iterable[Value]) -> Values:
    """As the dtype would hold them. None if none is known."""
    convert = _CONVERSIONS[dtype]
    stored = tuple([None if value is None else convert(value) for value in values])
    return stored if not stored or stored.count(None) < len(stored) else None


def _integer(bits: int) -> Callable[[Any], Value]:
    def convert(value: Any) -> Value:
        if isinstance(value, Ratio):
            return truncated_quotient(*value)
        if isinstance(value, str | Polynomial):
            return value
        return int(value) if abs(value) < 2**bits else None

    return convert


def _float(code: str) -> Callable[[Any], Value]:
    def convert(value: Any) -> Value:
        if isinstance(value, Polynomial | Ratio):
            return value
        if isinstance(value, str) or not is_ordinary(value):
            return None
        if isinstance(value, int) and float(value) != value:  # it would be rounded twice
            return None
        return float(struct.unpack(code, struct.pack(code, value))[0])

    return convert


_CONVERSIONS: dict[str, Callable[[Any], Value]] = {
    "int32": _integer(31),
    "int64": _integer(63),
    "float32": _float("f"),
    "float64": _float("d"),
    "bool": lambda value: int(bool(value)) if isinstance(value, int | float) else ON_FORMULAS["NotEqual"](value, 0),
}
FOLDED_DTYPES = frozenset(_CONVERSIONS)


def _take(
    ctx: Context, slot: int, indices: Sequence[Iterable[int] | None], order: Sequence[int] = ()
) -> list[Value] | None:
    """An input's values at every combination of one index for each axis, with the axes walked in this order."""
    shape, values = known(ctx.shape(slot)), ctx.values(slot)
    if shape is None or values is None or None in indices:
        return None
    steps = [[index * math.prod(shape[axis + 1 :]) for index in along or ()] for axis, along in enumerate(indices)]
    return [values[sum(offsets)] for offsets in itertools.product(*([steps[axis] for axis in order] or steps))]


def _along(ctx: Context, slot: int, axis: int | None, indices: Iterable[int] | None) -> list[Value] | None:
    """All of each other axis."""
    shape = known(ctx.shape(slot))
    if shape is None or axis is None:
        return None
    axis = axis_of(axis, len(shape))
    return _take(ctx, slot, [indices if position == axis else range(size) for position, size in enumerate(shape)])


def _repeated(ctx: Context, slot: int, shape: list[int]) -> list[Value] | None:
    """An input broadcast or tiled to this shape."""
    own = known(ctx.shape(slot))
    if own is None or len(own) > len(shape):
        return None
    inner = shape[len(shape) - len(own) :]
    values = _take(ctx, slot, [[index % size for index in range(full)] for size, full in zip(own, inner, strict=True)])
    return values and values * math.prod(shape[: len(shape) - len(own)])


def _each(function: Callable[..., Value]) -> Fold:
    def fold(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
        columns = [_repeated(ctx, slot, shape) or [None] * math.prod(shape) for slot in range(len(ctx.inputs))]
        return map(function, *columns)

    return fold


def _on_numbers(function: Callable[..., Any], op: str) -> Callable[..., Value]:
    """`op` says what becomes of values that depend on named sizes."""

    def apply(*values: Value) -> Any:
        try:
            if all(isinstance(value, int | float) for value in values):
                return function(*values)
            return ON_FORMULAS[op](*values) if op in ON_FORMULAS else None
        except (ZeroDivisionError, OverflowError):
            return None

    return apply


def _divide(one: Any, other: Any) -> Any:
    """Integers round towards zero."""
    if isinstance(one, float):
        return one / other
    quotient = abs(one) // abs(other)
    return quotient if (one < 0) == (other < 0) else -quotient


def _result_dtype(ctx: Context) -> str:
    return next((dtype.name or "" for dtype in ctx.ports.outputs.dtypes or ()), "")


def _floor_divide(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    """The quotient of two floats is rounded to their dtype first, so 1.0 by 0.1 is 10."""
    dtype = _result_dtype(ctx)
    if not dtype.startswith("float"):
        return _each(_on_numbers(operator.floordiv, "FloorDiv"))(ctx, port, shape)
    quotients = stored_as(dtype, _each(_on_numbers(operator.truediv, "RealDiv"))(ctx, port, shape) or ())
    return map(_on_numbers(_rounding(math.floor), "Floor"), quotients or ())


def _divide_by_dtype(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    return _each(_on_numbers(_divide, "RealDiv" if _result_dtype(ctx).startswith("float") else "Div"))(ctx, port, shape)


def _floor_modulo(one: Any, other: Any) -> Any:
    """A float remainder of zero has the sign of the dividend."""
    remainder = one % other
    return math.copysign(0, one) if isinstance(one, float) and not remainder else remainder


def _rounding(to_integer: Callable[[Any], int]) -> Callable[[Any], Any]:
    """A float keeps its sign, also where it becomes zero."""
    return lambda value: math.copysign(to_integer(value), value) if isinstance(value, float) else value


def _cast(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    """With Truncate, only the values that lose no bits are known."""
    values, dtype = ctx.values(0) or (), _result_dtype(ctx)
    if not (ctx.flag("Truncate") and dtype.startswith("float")):
        return values
    return [value if stored_as(dtype, [value]) == (value,) else None for value in values]


def _in_any_order(function: Callable[..., Any], *values: Value) -> Value:
    """Floats are rounded at each step, in an order that is the kernel's own. Small whole ones never need rounding."""
    floats = [value for value in values if isinstance(value, float)]
    if len(floats) > 2:
        bound = reduce(function, [max(abs(value), 1) for value in floats])
        if not (all(value.is_integer() for value in floats) and bound <= 2**24):
            return None
    return reduce(function, values)


def _select(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    if ctx.node.kind == "Select" and ctx.shape(0) not in ((), tuple(shape)):
        return None
    return _each(chosen_value)(ctx, port, shape)


def _reduce(of_all: Callable[..., Value], empty: Value = None) -> Fold:
    def fold(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
        values = ctx.values(0)
        if values is None or math.prod(shape) != 1:
            return values if len(values or ()) == math.prod(shape) else None
        return [of_all(*values) if values else empty]

    return fold


def _join(ctx: Context, slots: Iterable[int], axis: int | None, shape: list[int]) -> Iterable[Value] | None:
    parts = [ctx.values(slot) for slot in slots]
    if axis is None or None in parts:
        return None
    rows = math.prod(shape[: axis_of(axis, len(shape))])
    widths = [(part, len(part) // rows) for part in parts if part]
    return [value for row in range(rows) for part, width in widths for value in part[row * width : (row + 1) * width]]


def _slice(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    begins, whole = ctx.numbers(1), known(ctx.shape(0))
    if begins is None or whole is None:
        return None
    spans = [range(full)[begin : begin + size] for begin, size, full in zip(begins, shape, whole, strict=True)]
    return _take(ctx, 0, spans)


def _strided_slice(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    taken = axis_slices(ctx, ctx.shape(0) or ())
    return None if taken is None else _take(ctx, 0, [part.indices for part in taken if part])


def _gather(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    axis, indices, whole = ctx.number(2) if len(ctx.inputs) > 2 else 0, ctx.numbers(1), known(ctx.shape(0))
    if axis is None or indices is None or whole is None or ctx.attr("batch_dims", int, 0):
        return None
    return _along(ctx, 0, axis, indices) if all(0 <= index < whole[axis] for index in indices) else None


def _split(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    is_even = ctx.node.kind == "Split"
    axis = ctx.number(0 if is_even else 2)
    if axis is None:
        return None
    before = [shape[axis]] * port if is_even else known((ctx.as_shape(1) or (None,) * port)[:port])
    return None if before is None else _along(ctx, int(is_even), axis, range(sum(before), sum(before) + shape[axis]))


def _reverse(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    if (axes := ctx.numbers(1)) is None:
        return None
    flipped = {axis_of(axis, len(shape)) for axis in axes}
    return _take(ctx, 0, [range(size)[:: -1 if axis in flipped else 1] for axis, size in enumerate(shape)])


def _transpose(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    order = ctx.numbers(1)
    return _take(ctx, 0, [range(size) for size in known(ctx.shape(0)) or ()], order) if order else None


def _pad(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    margins, values = ctx.numbers(1), ctx.values(0)
    if len(shape) != 1 or margins is None or values is None:
        return None
    filler = (ctx.values(2) or (None,))[0] if len(ctx.inputs) > 2 else 0
    return [*[filler] * margins[0], *values, *[filler] * margins[1]]


def _range(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    start, step = ((ctx.sizes(slot) or (None,))[0] for slot in (0, 2))
    return [plus(exact(start), times(exact(step), index)) for index in range(shape[0])]


def _invert_permutation(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    order = ctx.numbers(0)
    return None if order is None else sorted(range(len(order)), key=order.__getitem__)


def _stitch(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    values: dict[int, Value] = {}
    for index_slot, slot in zip(ctx.named("indices"), ctx.named("data"), strict=True):
        indices = ctx.numbers(index_slot) or []
        values |= zip(indices, ctx.values(slot) or [None] * len(indices), strict=False)
    return map(values.get, range(shape[0])) if len(shape) == 1 else None


def _concat_offset(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    if (axis := ctx.number(0)) is None:
        return None
    axis = axis_of(axis, shape[0])
    offset = plus(*((ctx.as_shape(1 + earlier, shape[0]) or ())[axis] for earlier in range(port)))
    return [offset if position == axis else 0 for position in range(shape[0])]


def _permute_format(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    source, target = ctx.attr("src_format", bytes), ctx.attr("dst_format", bytes)
    return _along(ctx, 0, 0, map(source.index, target)) if shape[:1] == [len(source)] else None


def _flat(ctx: Context, port: int, shape: list[int]) -> Iterable[Value] | None:
    return ctx.values(0)


_add, _multiply = _on_numbers(operator.add, "Add"), _on_numbers(operator.mul, "Mul")
_sum = partial(_in_any_order, _add)
_least, _greatest = _on_numbers(min, "Minimum"), _on_numbers(max, "Maximum")
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Sub": operator.sub,
    "Neg": operator.neg,
    "Abs": abs,
    "Reciprocal": lambda value: _divide(type(value)(1), value),
    "Square": lambda value: value * value,
    "Minimum": min,
    "Maximum": max,
    "RealDiv": _divide,
    "FloorMod": _floor_modulo,
    "Floor": _rounding(math.floor),
    "Ceil": _rounding(math.ceil),
    "Round": _rounding(round),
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
SHAPE_FOLDS: dict[str, Fold] = {
    **dict.fromkeys(("Shape", "ShapeN"), lambda ctx, port, shape: ctx.shape(port)),
    "VariableShape": lambda ctx, port, shape: ctx.handle_shape(0),
    "Size": lambda ctx, port, shape: [count(ctx.shape(0))],
    "Rank": lambda ctx, port, shape: [None if (own := ctx.shape(0)) is None else len(own)],
    "ZerosLike": lambda ctx, port, shape: [0] * math.prod(shape),
    "OnesLike": lambda ctx, port, shape: [1] * math.prod(shape),
}
FOLDS: dict[str, Fold] = {
    **{op: _each(_on_numbers(function, op)) for op, function in _ARITHMETIC.items()},
    **dict.fromkeys(("Reshape", "Squeeze", "ExpandDims"), _flat),
    **dict.fromkeys(("Add", "AddV2"), _each(_add)),
    **dict.fromkeys(("Select", "SelectV2"), _select),
    **dict.fromkeys(("Gather", "GatherV2"), _gather),
    **dict.fromkeys(("Split", "SplitV"), _split),
    **dict.fromkeys(("Pad", "PadV2"), _pad),
    **dict.fromkeys(("Tile", "BroadcastTo"), lambda ctx, port, shape: _repeated(ctx, 0, shape)),
    **dict.fromkeys(("Concat", "ConcatV2"), lambda ctx, port, shape: _join(ctx, *concat_parts(ctx), shape)),
    "Mul": _each(_multiply),
    "Cast": _cast,
    "Div": _divide_by_dtype,
    "FloorDiv": _floor_divide,
    "AddN": _each(_sum),
    "Sum": _reduce(_sum, 0),
    "Prod": _reduce(partial(_in_any_order, _multiply), 1),
    "Min": _reduce(lambda *values: reduce(_least, values)),
    "Max": _reduce(lambda *values: reduce(_greatest, values)),
    "All": _reduce(lambda *values: reduce(_least, values), 1),
    "Any": _reduce(lambda *values: reduce(_greatest, values), 0),
    "Pack": lambda ctx, port, shape: _join(ctx, range(len(ctx.inputs)), ctx.attr("axis", int), shape),
    "Unpack": lambda ctx, port, shape: _along(ctx, 0, ctx.attr("axis", int), [port]),
    "Fill": lambda ctx, port, shape: _repeated(ctx, 1, shape),
    "BroadcastArgs": lambda ctx, port, shape: broadcast(ctx.as_shape(0), ctx.as_shape(1)),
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
