"""XLA's ops that move and reshape. Their types are stated, so these rules carry given sizes on.

A program with open sizes computes its shapes from scalars, so the values of small integer tensors are followed too.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from graphstat.ir.attrs import one
from graphstat.ir.polynomial import Count, largest, smallest
from graphstat.ir.sizes import (
    Size,
    Sizes,
    all_exact,
    broadcast,
    concat,
    count,
    divided,
    known,
    merge,
    minus,
    plus,
    ranked,
    same,
    size_at,
    spliced,
    times,
    truncated_quotient,
)
from graphstat.ir.tensor import Tensor
from graphstat.ops.aliasing import ALIAS, HELD_ELSEWHERE, IN_PLACE
from graphstat.ops.facts import MAX_VALUES, Fact, HandleData, Value
from graphstat.ops.formula import free, per_output
from graphstat.ops.row import Row
from graphstat.ops.rows.elementwise import same_or_scalar
from graphstat.ops.rule import Context, Rule


def stated_shape(ctx: Context) -> Sizes:
    return (ctx.node.result_types or ())[0].shape.dims


def with_values(shape: Sizes, values: Iterable[Value] | None) -> Fact:
    """They are kept only if there is one for each element."""
    flat = tuple(values or ())
    is_known = len(flat) == count(shape) and len(flat) <= MAX_VALUES and any(value is not None for value in flat)
    return Fact(shape, flat if is_known else None)


def _dimension_size(ctx: Context) -> Fact:
    axis = ctx.number(1) if len(ctx.inputs) > 1 else ctx.attr("dimension", int)
    return with_values((), None if axis is None else [size_at(ctx.shape(0), axis)])


def _set_dimension_size(ctx: Context) -> Sizes:
    return spliced(ctx.shape(0), ctx.attr("dimension", int), ctx.as_size(1))


def _reshape(ctx: Context) -> Fact:
    shape = ctx.as_shape(1) if len(ctx.inputs) > 1 else stated_shape(ctx)
    if shape and shape.count(None) == 1:
        axis = shape.index(None)
        shape = spliced(shape, axis, divided(count(ctx.shape(0)), count(spliced(shape, axis))))
    same(count(shape), count(ctx.shape(0)))
    return with_values(shape, ctx.inputs[0].values)


def _broadcast_in_dim(ctx: Context) -> Fact:
    shape = ctx.as_shape(1) if len(ctx.inputs) > 1 else stated_shape(ctx)
    axes = ctx.integers("broadcast_dimensions")
    for axis, size in zip(axes, ranked(ctx.shape(0), len(axes)), strict=True):
        shape = shape if size in (1, None) else spliced(shape, axis, same(size_at(shape, axis), size))
    values, elements = ctx.inputs[0].values or (), count(shape)
    if len(values) == 1 and isinstance(elements, int) and elements <= MAX_VALUES:
        values *= elements
    return with_values(shape, values if list(axes) == sorted(axes) else None)


def _transpose(ctx: Context) -> Sizes:
    order = ctx.integers("permutation")
    return tuple(ranked(ctx.shape(0), len(order))[axis] for axis in order)


def _concatenate(ctx: Context) -> Fact:
    axis = ctx.attr("dimension", int)
    others = merge(*(spliced(fact.shape, axis, None) for fact in ctx.inputs))
    shape = spliced(others, axis, plus(*(size_at(fact.shape, axis) for fact in ctx.inputs)))
    values = (value for slot in range(len(ctx.inputs)) for value in ctx.values(slot) or ())
    return with_values(shape, values if axis == 0 or len(shape or ()) == 1 else None)


def _settings(ctx: Context, first_slot: int, *keys: str) -> Iterable[Sequence[Size]]:
    """For each axis, its settings. They are inputs of an op's dynamic form, and else attrs."""
    if len(ctx.inputs) > first_slot:
        return zip(*(ctx.sizes(slot) or () for slot in range(first_slot, first_slot + len(keys))), strict=True)
    return zip(*(ctx.integers(key, ()) for key in keys), strict=True)


def _slice(ctx: Context) -> Fact:
    settings = list(_settings(ctx, 1, "start_indices", "limit_indices", "strides"))
    ranges = [None if own is None else range(*own) for own in map(known, settings)]
    shape, values = tuple(map(_slice_length, settings)), ctx.inputs[0].values
    is_from_vector = values and len(ranges) == 1 and ranges[0] and ranges[0].stop <= len(values)
    return with_values(shape, [(values or ())[index] for index in ranges[0] or ()] if is_from_vector else None)


def _slice_length(settings: Sequence[Size]) -> Size:
    if (counts := all_exact(settings)) is None:
        return None
    start, limit, stride = counts
    length = (limit - start + stride - 1) // stride
    return max(length, 0) if isinstance(length, int) else length


def _pad(ctx: Context) -> Sizes:
    margins = list(_settings(ctx, 2, "edge_padding_low", "edge_padding_high", "interior_padding"))
    return tuple(
        plus(size, low, high, times(size and minus(size, 1), interior))
        for size, (low, high, interior) in zip(ranked(ctx.shape(0), len(margins)), margins, strict=True)
    )


def _gather(ctx: Context) -> Sizes:
    """The axes of the slices stand at `offset_dims`, among those of the indices."""
    indices = ctx.shape(1)
    sizes = ctx.as_shape(2) if len(ctx.inputs) > 2 else ctx.integers("slice_sizes")
    if indices is None or sizes is None:
        return None
    dropped = [*ctx.integers("collapsed_slice_dims", ()), *ctx.integers("operand_batching_dims", ())]
    kept = [size for axis, size in enumerate(sizes) if axis not in dropped]
    vector_axis = ctx.attr("index_vector_dim", int, 0)
    shape = [size for axis, size in enumerate(indices) if axis != vector_axis]
    for axis, size in zip(ctx.integers("offset_dims", ()), kept, strict=True):
        shape.insert(axis, size)
    return tuple(shape)


def _bitcast(ctx: Context) -> Sizes:
    """A narrower type adds a last axis, and a wider one takes it away."""
    shape, result = ctx.shape(0), stated_shape(ctx)
    return None if shape is None or result is None else (*shape[: len(result)], *result[len(shape) :])


def _on_integers(function: Callable[..., Size]) -> Rule:
    """For an elementwise op that no op of TensorFlow folds in the same way."""

    def rule(ctx: Context) -> Fact:
        operands = map(all_exact, zip(*(fact.values or () for fact in ctx.inputs), strict=False))
        return with_values(same_or_scalar(ctx), [None if own is None else function(*own) for own in operands])

    return rule


def _remainder(dividend: Count, divisor: Count) -> Size:
    """It has the dividend's sign."""
    return minus(dividend, times(divisor, truncated_quotient(dividend, divisor))) if divisor else None


def _sign(value: Count) -> Size:
    return smallest(largest(value, -1), 1)


def _group_size(ctx: Context) -> Size:
    groups = one(ctx.node.attrs.get("replica_groups"), Tensor)
    return (groups and size_at(groups.shape, -1)) or None


def _resized(shape: Sizes, axis: int, resize: Callable[[Size, Size], Size], factor: Size) -> Sizes:
    return spliced(shape, axis, resize(size_at(shape, axis), factor))


def _all_gather(ctx: Context) -> list[Sizes]:
    return [_resized(fact.shape, ctx.attr("all_gather_dim", int), times, _group_size(ctx)) for fact in ctx.inputs]


def reduce_scatter(ctx: Context) -> Sizes:
    return _resized(ctx.shape(0), ctx.attr("scatter_dimension", int), divided, _group_size(ctx))


def _all_to_all(ctx: Context) -> list[Sizes]:
    parts = ctx.attr("split_count", int)
    split = [_resized(fact.shape, ctx.attr("split_dimension", int), divided, parts) for fact in ctx.inputs]
    return [_resized(shape, ctx.attr("concat_dimension", int), times, parts) for shape in split]


def _from_elements(ctx: Context) -> Fact:
    return with_values(stated_shape(ctx), [(fact.values or [None])[0] for fact in ctx.inputs])


def _extract(ctx: Context) -> Fact:
    values, index = ctx.inputs[0].values, ctx.number(1) if len(ctx.inputs) == 2 else 0
    return with_values((), values[index:][:1] if values and index is not None and len(ctx.inputs) <= 2 else None)


def _as_vector(sizes: Sizes) -> Fact:
    return Fact((None,)) if sizes is None else with_values((len(sizes),), sizes)


def _broadcast_shapes(ctx: Context) -> Fact:
    return _as_vector(reduce(broadcast, map(ctx.as_shape, range(len(ctx.inputs)))))


def _triangular_solve_flops(ctx: Context, output: Sizes) -> Size:
    return times(count(output), size_at(ctx.shape(0), -1))


ROWS = [
    Row("HloGetDimensionSize DimensionSize", _dimension_size, free),
    Row("HloSetDimensionSize", _set_dimension_size, free),
    Row("HloReshape HloDynamicReshape", _reshape, free, ALIAS),
    Row("HloBroadcastInDim HloDynamicBroadcastInDim", _broadcast_in_dim, free),
    Row("HloBroadcast", lambda ctx: concat(tuple(ctx.integers("broadcast_sizes")), ctx.shape(0)), free),
    Row("HloDynamicIota", "-> $0", free),
    Row("HloRng", "-> $2"),
    Row("HloDynamicRngBitGenerator", lambda ctx: [ctx.shape(0), ctx.as_shape(-1)]),
    Row("HloTranspose", _transpose, free),
    Row("HloConcatenate", _concatenate, free),
    Row("HloSlice HloRealDynamicSlice", _slice, free),
    Row("HloPad HloDynamicPad", _pad, free),
    Row("HloGather HloDynamicGather", _gather, free),
    Row("HloBitcast HloAsyncDone", None, free, ALIAS),
    Row("HloTupleConstant", None, free, HELD_ELSEWHERE),
    Row("HloRngBitGenerator HloRngGetAndUpdateState"),
    Row("HloMulhi", same_or_scalar, per_output(1), IN_PLACE),
    Row("HloRaggedAllToAll HloStochasticConvert", None, free),
    Row("HloBitcastConvert", _bitcast, free, ALIAS),
    Row("HloSign", _on_integers(_sign), per_output(1), IN_PLACE),
    Row("HloRemainder", _on_integers(_remainder), per_output(1), IN_PLACE),
    Row("HloClamp", _on_integers(lambda low, value, high: smallest(largest(value, low), high)), per_output(2)),
    Row("HloComplex HloReal HloImag HloReducePrecision HloReverse HloCopy HloConstantLike", "x -> x", free),
    Row("HloDynamicUpdateSlice HloUniformQuantize HloUniformDequantize", "x -> x", free),
    Row("HloCollectivePermute HloCollectiveBroadcast", "x -> x", free),
    Row("ShardSum", "x -> x", per_output(1)),
    Row("HloBatchNormInference", "x c -> x c", per_output(2)),
    Row("HloBatchNormTraining", "x c -> x c", per_output(6)),
    Row("HloBatchNormGrad", "x c -> x c", per_output(9)),
    Row("HloTriangularSolve", "_ x -> x", _triangular_solve_flops),
    Row("HloAllGather", _all_gather, free),
    Row("HloAllToAll", _all_to_all, free),
    Row("HloTuple", lambda ctx: Fact(contents=HandleData(tuple(fact.shape for fact in ctx.inputs))), free),
    Row("HloGetTupleElement", lambda ctx: ctx.handle_shape(0, ctx.attr("index", int)), free),
    Row("HloTopK", "[*x,?] -> [*x,?]", applies_regions=True),
    Row("HloDynamicTopK", lambda ctx: spliced(ctx.shape(0), -1, ctx.as_size(-1))),
    Row("HloIota HloDynamicSlice HloTorchIndexSelect HloPartitionId HloReplicaId", None, free),
    Row("HloAfterAll HloCreateToken HloInfeed HloOutfeed HloSend HloRecv", None, free),
    Row("XlaConcatND XlaSplitND XlaDynamicSlice XlaDynamicUpdateSlice XlaGather XlaPad", None, free),
    # With these, such a program computes its shapes.
    Row("ShapeOf", lambda ctx: _as_vector(ctx.shape(0)), free),
    Row("BroadcastShapes", _broadcast_shapes, free),
    Row("NumElements", lambda ctx: with_values((), [count(ctx.as_shape(0))]), free),
    Row("FromElements", _from_elements, free),
    Row("ExtractElement", _extract, free),
]
