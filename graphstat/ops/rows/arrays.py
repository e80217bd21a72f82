"""Ops that measure, reshape, join, split and pad."""

import math
from collections import Counter

from graphstat.ir.polynomial import BATCH, Polynomial, names_in
from graphstat.ir.requirements import require_at_most, require_equal
from graphstat.ir.sizes import (
    Contradiction,
    Size,
    Sizes,
    all_exact,
    axis_of,
    broadcast,
    divided,
    inserted,
    merge,
    minus,
    plus,
    ranked,
    same,
    size_at,
    spliced,
    times,
    unknown,
)
from graphstat.ops.aliasing import ALIAS
from graphstat.ops.facts import Fact
from graphstat.ops.formula import free, per_input
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Result


def _length(shape: Sizes) -> Sizes:
    return (None if shape is None else len(shape),)


def _reshape(ctx: Context) -> Sizes:
    old, new = ctx.shape(0), ctx.as_shape(1)
    if (ctx.sizes(1) or ()).count(-1) > 1:
        raise Contradiction("only one size can be -1")
    if ctx.sizes(1) == (-1,):
        new = (None,)
    if old is None or new is None:
        return new
    have, placed = all_exact(old), all_exact(size for size in new if size is not None)
    if have is None or placed is None or new.count(None) > 1:
        return _reshape_by_identity(old, new)
    elements, wanted = math.prod(have), math.prod(placed)
    if None in new:
        return spliced(new, new.index(None), divided(elements, wanted)) if wanted else new
    if isinstance(elements, int) and isinstance(wanted, int) and elements != wanted:
        raise Contradiction(f"{elements:,} elements can't become {wanted:,}")
    require_equal(elements, wanted)
    return new


def _reshape_by_identity(old: tuple[Size, ...], new: tuple[Size, ...]) -> Sizes:
    """Sizes that are unknown but equal cancel out."""
    have, want = (Counter(size for size in shape if not isinstance(size, int)) for shape in (old, new))
    shared = have & want
    del shared[None]
    spare, open_sizes = list((have - shared).elements()), list((want - shared).elements())
    elements, placed = (math.prod(size for size in shape if isinstance(size, int)) for shape in (old, new))
    if len(open_sizes) != 1 or not placed:
        return new
    if not spare and (not shared or elements % placed == 0):
        return spliced(new, new.index(open_sizes[0]), divided(elements, placed))
    if len(spare) == 1 and elements == placed and open_sizes[0] is None:
        return spliced(new, new.index(None), spare[0])
    return new


def _squeeze(ctx: Context) -> Sizes:
    shape, axes = ctx.shape(0), ctx.attr_list("squeeze_dims", int)
    if shape is None or not axes:
        return _without_ones(shape)
    dropped = {axis_of(axis, len(shape)) for axis in axes}
    same(1, *(shape[axis] for axis in dropped))
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


def _without_ones(shape: Sizes) -> Sizes:
    """An open size is taken to be over 1, but for the batch, which often isn't."""
    sizes = all_exact(shape)
    if sizes is None or any(BATCH in names_in(size) for size in sizes):
        return None
    for size in sizes:
        if isinstance(size, Polynomial):
            require_at_most(2, size)
    return tuple(size for size in sizes if size != 1)


def _transpose(ctx: Context) -> Sizes:
    shape, order = ctx.shape(0), ctx.sizes(1)
    if order is None or (shape is not None and len(shape) < 2):
        return shape if shape is None or len(shape) < 2 else unknown(len(shape))
    sizes = ranked(shape, len(order))
    return tuple(size_at(sizes, axis) if isinstance(axis, int) else None for axis in order)


def concat_parts(ctx: Context) -> tuple[range, int | None]:
    """The slots of the tensors, and the axis."""
    return ctx.named("values"), ctx.number(0 if ctx.node.kind == "Concat" else -1)


def _concat(ctx: Context) -> Sizes:
    slots, axis = concat_parts(ctx)
    shapes = [ctx.shape(slot) for slot in slots]
    if shapes and all(shape == () for shape in shapes):
        return None  # old versions took scalars
    others = merge(*(spliced(shape, axis, None) for shape in shapes))
    return others if axis is None else spliced(others, axis, plus(*(size_at(shape, axis) for shape in shapes)))


def _unpack(ctx: Context) -> Sizes:
    axis = ctx.attr("axis", int)
    same(size_at(ctx.shape(0), axis), ctx.outputs)
    return spliced(ctx.shape(0), axis)


def _split(ctx: Context) -> Sizes:
    axis, shape = ctx.number(0), ctx.shape(1)
    return spliced(shape, axis, None if axis is None else divided(size_at(shape, axis), ctx.outputs))


def _split_v(ctx: Context) -> list[Sizes]:
    shape, axis = ctx.shape(0), ctx.number(2)
    whole = None if axis is None else size_at(shape, axis)
    sizes = list(ctx.as_shape(1, ctx.outputs) or ())
    if sizes.count(None) == 1:
        sizes[sizes.index(None)] = minus(whole, plus(*(size for size in sizes if size is not None)))
    same(whole, plus(*sizes))
    return [shape] if ctx.outputs == 1 else [spliced(shape, axis, size) for size in sizes]


def total_padding(ctx: Context, slot: int, rank: int) -> list[Size]:
    """For each axis, the sum of a pair of paddings or crops."""
    pairs = ranked(ctx.sizes(slot), 2 * rank)
    return [plus(*pairs[2 * axis : 2 * axis + 2]) for axis in range(rank)]


def _pad(ctx: Context) -> Sizes:
    shape = merge(ctx.shape(0), unknown(ranked(ctx.shape(1), 2)[0]))
    change = minus if ctx.node.kind == "MirrorPadGrad" else plus
    return None if shape is None else tuple(map(change, shape, total_padding(ctx, 1, len(shape))))


def _tile(ctx: Context) -> Sizes:
    multiples = ctx.as_shape(1, None if (shape := ctx.shape(0)) is None else len(shape))
    return None if multiples is None else tuple(map(times, ranked(shape, len(multiples)), multiples))


def _broadcast_to(ctx: Context) -> Sizes:
    shape, wanted = ctx.shape(0), ctx.as_shape(1)
    if shape is None or wanted is None:
        return wanted
    fixed = [size if isinstance(size, int) and size != 1 else None for size in shape]
    return merge(wanted, (None,) * (len(wanted) - len(fixed)) + tuple(fixed))


def _blocks(ctx: Context) -> Sizes:
    return ctx.as_shape(1) if ctx.node.kind.endswith("ND") else (ctx.attr("block_size", int),) * 2


def _space_to_batch(ctx: Context) -> Sizes:
    shape, blocks = ctx.shape(0), _blocks(ctx)
    shape = shape if ctx.node.kind.endswith("ND") else ranked(shape, 4)
    if shape is None or blocks is None:
        return None if shape is None else unknown(len(shape))
    inner, extra = ranked(shape[1 : 1 + len(blocks)], len(blocks)), total_padding(ctx, -1, len(blocks))
    if ctx.node.kind.startswith("SpaceToBatch"):
        batch, spatial = times(shape[0], *blocks), map(divided, map(plus, inner, extra), blocks)
    else:
        batch, spatial = divided(shape[0], times(*blocks)), map(minus, map(times, inner, blocks), extra)
    return (batch, *spatial, *shape[1 + len(blocks) :])


def _reverse_sequence(ctx: Context) -> Sizes:
    shape, axis = ctx.shape(0), ctx.attr("batch_dim", int)
    return spliced(shape, axis, same(size_at(shape, axis), *ranked(ctx.shape(1), 1)))


def _reduced_axes(ctx: Context) -> list[Result]:
    """For each of two shapes, the axes along which it is stretched to meet the other."""
    first, second = ctx.as_shape(0), ctx.as_shape(1)
    if first is not None and first == second and None not in first:
        return [_vector([])] * 2
    if first is None or second is None or all_exact(first + second) is None:
        return [(None,)] * 2
    rank = len(broadcast(first, second) or ())
    return [_vector([axis for axis in range(rank) if ((1,) * rank + own)[axis - rank] == 1]) for own in (first, second)]


def _list_diff(ctx: Context) -> list[Result]:
    items, removed = ctx.numbers(0), ctx.numbers(1)
    if items is None or removed is None:
        return [(None,)] * 2
    kept = [index for index, item in enumerate(items) if item not in removed]
    return [_vector([items[index] for index in kept]), _vector(kept)]


def _vector(values: list[int]) -> Fact:
    return Fact((len(values),), tuple(values))


def _broadcast_args(ctx: Context) -> Sizes:
    return _length(broadcast(ctx.as_shape(0), ctx.as_shape(1)))


ROWS = [
    Row("Shape", lambda ctx: _length(ctx.shape(0)), free),
    Row("ShapeN", lambda ctx: [_length(fact.shape) for fact in ctx.inputs], free),
    Row("VariableShape", lambda ctx: _length(ctx.handle_shape(0)), free),
    Row("Size Rank", "-> []", free),
    Row("Reshape", _reshape, free, ALIAS),
    Row("Squeeze", _squeeze, free, ALIAS),
    Row("ExpandDims", lambda ctx: inserted(ctx.shape(0), ctx.number(1), 1), free, ALIAS),
    Row("Transpose ConjugateTranspose", _transpose, free),
    Row("Concat ConcatV2", _concat, free),
    Row("ConcatOffset", lambda ctx: merge((None,), *(fact.shape for fact in ctx.inputs[1:])), free),
    Row(
        "Pack",
        lambda ctx: inserted(merge(*(f.shape for f in ctx.inputs)), ctx.attr("axis", int), len(ctx.inputs)),
        free,
    ),
    Row("Unpack", _unpack, free),
    Row("Split", _split, free),
    Row("SplitV", _split_v, free),
    Row("Pad PadV2 MirrorPad", _pad, free),
    Row("MirrorPadGrad", _pad),
    Row("Tile", _tile, free),
    Row("BroadcastTo", _broadcast_to, free),
    Row("BroadcastArgs", _broadcast_args, free),
    Row("BroadcastGradientArgs", _reduced_axes, free),
    Row("ListDiff", _list_diff, free),
    Row("SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND", _space_to_batch, free),
    Row("Reverse ReverseV2 Roll InplaceUpdate _ParallelConcatUpdate", "x -> x", free),
    Row("InplaceAdd InplaceSub", "x -> x", per_input(1, slot=2)),
    Row("InvertPermutation", "[n] -> [n]", free),
    Row("ReverseSequence", _reverse_sequence, free),
    Row("ToBool", None, free),
]
