"""Ops that measure, reshape, join, split and pad."""

import math
from collections import Counter

from graphstat.shapes.facts import Fact
from graphstat.shapes.patterns import table
from graphstat.shapes.site import Result, Site
from graphstat.shapes.sizes import (
    Contradiction,
    Size,
    Sizes,
    axis_of,
    broadcast,
    divided,
    inserted,
    known,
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


def _length(shape: Sizes) -> Sizes:
    return (None if shape is None else len(shape),)


def _reshape(site: Site) -> Sizes:
    old, new = site.shape(0), site.as_shape(1)
    if (site.sizes(1) or ()).count(-1) > 1:
        raise Contradiction("only one size can be -1")
    if site.sizes(1) == (-1,):
        new = (None,)
    if old is None or new is None:
        return new
    # Sizes that are unknown but equal cancel out.
    have, want = (Counter(size for size in shape if not isinstance(size, int)) for shape in (old, new))
    shared = have & want
    del shared[None]
    spare, open_sizes = list((have - shared).elements()), list((want - shared).elements())
    elements, placed = (math.prod(size for size in shape if isinstance(size, int)) for shape in (old, new))
    if not have and not want and elements != placed:
        raise Contradiction(f"{elements:,} elements can't become {placed:,}")
    if len(open_sizes) != 1 or not placed:
        return new
    if not spare and (not shared or elements % placed == 0):
        return spliced(new, new.index(open_sizes[0]), divided(elements, placed))
    if len(spare) == 1 and elements == placed and open_sizes[0] is None:
        return spliced(new, new.index(None), spare[0])
    return new


def _squeeze(site: Site) -> Sizes:
    shape, axes = site.shape(0), site.attr_list("squeeze_dims", int)
    if shape is None or not axes:
        return None if known(shape) is None else tuple(size for size in shape or () if size != 1)
    dropped = {axis_of(axis, len(shape)) for axis in axes}
    same(1, *(shape[axis] for axis in dropped))
    return tuple(size for axis, size in enumerate(shape) if axis not in dropped)


def _transpose(site: Site) -> Sizes:
    shape, order = site.shape(0), site.sizes(1)
    if order is None or (shape is not None and len(shape) < 2):
        return shape if shape is None or len(shape) < 2 else unknown(len(shape))
    sizes = ranked(shape, len(order))
    return tuple(size_at(sizes, axis) if isinstance(axis, int) else None for axis in order)


def concat_parts(site: Site) -> tuple[range, int | None]:
    """The slots of the tensors, and the axis."""
    return site.named("values"), site.number(0 if site.node.op == "Concat" else -1)


def _concat(site: Site) -> Sizes:
    slots, axis = concat_parts(site)
    shapes = [site.shape(slot) for slot in slots]
    if shapes and all(shape == () for shape in shapes):
        return None  # old versions took scalars
    others = merge(*(spliced(shape, axis, None) for shape in shapes))
    return others if axis is None else spliced(others, axis, plus(*(size_at(shape, axis) for shape in shapes)))


def _unpack(site: Site) -> Sizes:
    axis = site.attr("axis", int)
    same(size_at(site.shape(0), axis), site.outputs)
    return spliced(site.shape(0), axis)


def _split(site: Site) -> Sizes:
    axis, shape = site.number(0), site.shape(1)
    return spliced(shape, axis, None if axis is None else divided(size_at(shape, axis), site.outputs))


def _split_v(site: Site) -> list[Sizes]:
    shape, axis = site.shape(0), site.number(2)
    whole = None if axis is None else size_at(shape, axis)
    sizes = list(site.as_shape(1, site.outputs) or ())
    if sizes.count(None) == 1:
        sizes[sizes.index(None)] = minus(whole, plus(*(size for size in sizes if size is not None)))
    same(whole, plus(*sizes))
    return [shape] if site.outputs == 1 else [spliced(shape, axis, size) for size in sizes]


def margins(site: Site, slot: int, rank: int) -> list[Size]:
    """For each axis, the sum of a pair of paddings or crops."""
    pairs = ranked(site.sizes(slot), 2 * rank)
    return [plus(*pairs[2 * axis : 2 * axis + 2]) for axis in range(rank)]


def _pad(site: Site) -> Sizes:
    shape = merge(site.shape(0), unknown(ranked(site.shape(1), 2)[0]))
    change = minus if site.node.op == "MirrorPadGrad" else plus
    return None if shape is None else tuple(map(change, shape, margins(site, 1, len(shape))))


def _tile(site: Site) -> Sizes:
    multiples = site.as_shape(1, None if (shape := site.shape(0)) is None else len(shape))
    return None if multiples is None else tuple(map(times, ranked(shape, len(multiples)), multiples))


def _broadcast_to(site: Site) -> Sizes:
    shape, wanted = site.shape(0), site.as_shape(1)
    if shape is None or wanted is None:
        return wanted
    fixed = [size if isinstance(size, int) and size != 1 else None for size in shape]
    return merge(wanted, (None,) * (len(wanted) - len(fixed)) + tuple(fixed))


def _blocks(site: Site) -> Sizes:
    return site.as_shape(1) if site.node.op.endswith("ND") else (site.attr("block_size", int),) * 2


def _space_to_batch(site: Site) -> Sizes:
    shape, blocks = site.shape(0), _blocks(site)
    shape = shape if site.node.op.endswith("ND") else ranked(shape, 4)
    if shape is None or blocks is None:
        return None if shape is None else unknown(len(shape))
    inner, extra = ranked(shape[1 : 1 + len(blocks)], len(blocks)), margins(site, -1, len(blocks))
    if site.node.op.startswith("SpaceToBatch"):
        batch, spatial = times(shape[0], *blocks), map(divided, map(plus, inner, extra), blocks)
    else:
        batch, spatial = divided(shape[0], times(*blocks)), map(minus, map(times, inner, blocks), extra)
    return (batch, *spatial, *shape[1 + len(blocks) :])


def _reverse_sequence(site: Site) -> Sizes:
    shape, axis = site.shape(0), site.attr("batch_dim", int)
    return spliced(shape, axis, same(size_at(shape, axis), *ranked(site.shape(1), 1)))


def _reduced_axes(site: Site) -> list[Result]:
    """For each of two shapes, the axes along which it is stretched to meet the other."""
    first, second = site.as_shape(0), site.as_shape(1)
    if first is not None and first == second and None not in first:
        return [_vector([])] * 2
    if first is None or second is None or known(first + second) is None:
        return [(None,)] * 2
    rank = len(broadcast(first, second) or ())
    return [_vector([axis for axis in range(rank) if ((1,) * rank + own)[axis - rank] == 1]) for own in (first, second)]


def _list_diff(site: Site) -> list[Result]:
    items, removed = site.numbers(0), site.numbers(1)
    if items is None or removed is None:
        return [(None,)] * 2
    kept = [index for index, item in enumerate(items) if item not in removed]
    return [_vector([items[index] for index in kept]), _vector(kept)]


def _vector(values: list[int]) -> Fact:
    return Fact((len(values),), tuple(values))


def _broadcast_args(site: Site) -> Sizes:
    return _length(broadcast(site.as_shape(0), site.as_shape(1)))


RULES = table(
    ("Shape", lambda site: _length(site.shape(0))),
    ("ShapeN", lambda site: [_length(fact.shape) for fact in site.inputs]),
    ("VariableShape", lambda site: _length(site.held(0))),
    ("Size Rank", "-> []"),
    ("Reshape", _reshape),
    ("Squeeze", _squeeze),
    ("ExpandDims", lambda site: inserted(site.shape(0), site.number(1), 1)),
    ("Transpose ConjugateTranspose", _transpose),
    ("Concat ConcatV2", _concat),
    ("ConcatOffset", lambda site: merge((None,), *(fact.shape for fact in site.inputs[1:]))),
    ("Pack", lambda site: inserted(merge(*(f.shape for f in site.inputs)), site.attr("axis", int), len(site.inputs))),
    ("Unpack", _unpack),
    ("Split", _split),
    ("SplitV", _split_v),
    ("Pad PadV2 MirrorPad MirrorPadGrad", _pad),
    ("Tile", _tile),
    ("BroadcastTo", _broadcast_to),
    ("BroadcastArgs", _broadcast_args),
    ("BroadcastGradientArgs", _reduced_axes),
    ("ListDiff", _list_diff),
    ("SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND", _space_to_batch),
    ("Reverse ReverseV2 Roll InplaceUpdate InplaceAdd InplaceSub _ParallelConcatUpdate", "x -> x"),
    ("InvertPermutation", "[n] -> [n]"),
    ("ReverseSequence", _reverse_sequence),
)
