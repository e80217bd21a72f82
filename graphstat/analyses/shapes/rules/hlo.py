"""StableHLO and MHLO: the ops that move and reshape. Their types are stated, so these rules carry given sizes on.

A program with open sizes computes its shapes from scalars, so the values of small integer tensors are followed too.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from graphstat.analyses.shapes.facts import MAX_VALUES, Fact, HandleData, Value
from graphstat.analyses.shapes.hlo_attrs import fft_type, integers
from graphstat.analyses.shapes.rule import Context, Result, Rule, table
from graphstat.analyses.shapes.rules.elementwise import same_or_scalar
from graphstat.analyses.shapes.sizes import (
    Size,
    Sizes,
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
)
from graphstat.ir.attrs import one
from graphstat.ir.tensor import Tensor
from graphstat.ops.dialects import in_hlo


def _stated(ctx: Context) -> Sizes:
    return (ctx.node.result_types or ())[0].shape.dims


def _with_values(shape: Sizes, values: Iterable[Value] | None) -> Fact:
    """They are kept only if there is one for each element."""
    flat = tuple(values or ())
    is_known = len(flat) == count(shape) and len(flat) <= MAX_VALUES and any(value is not None for value in flat)
    return Fact(shape, flat if is_known else None)


def _axis(ctx: Context, *keys: str) -> int:
    return integers(ctx.node.attrs, *keys)[0]


def _dimension_size(ctx: Context) -> Fact:
    axis = ctx.number(1) if ctx.node.op == "tensor.dim" else _axis(ctx, "dimension", "dim")
    return _with_values((), None if axis is None else [size_at(ctx.shape(0), axis)])


def _set_dimension_size(ctx: Context) -> Sizes:
    return spliced(ctx.shape(0), _axis(ctx, "dimension", "dim"), ctx.as_size(1))


def _reshape(ctx: Context) -> Fact:
    shape = ctx.as_shape(1) if len(ctx.inputs) > 1 else _stated(ctx)
    if shape and shape.count(None) == 1:
        axis = shape.index(None)
        shape = spliced(shape, axis, divided(count(ctx.shape(0)), count(spliced(shape, axis))))
    same(count(shape), count(ctx.shape(0)))
    return _with_values(shape, ctx.inputs[0].values)


def _broadcast_in_dim(ctx: Context) -> Fact:
    shape = ctx.as_shape(1) if len(ctx.inputs) > 1 else _stated(ctx)
    axes = integers(ctx.node.attrs, "broadcast_dimensions", "dims")
    for axis, size in zip(axes, ranked(ctx.shape(0), len(axes)), strict=True):
        shape = shape if size in (1, None) else spliced(shape, axis, same(size_at(shape, axis), size))
    values, elements = ctx.inputs[0].values or (), count(shape)
    if len(values) == 1 and isinstance(elements, int) and elements <= MAX_VALUES:
        values *= elements
    return _with_values(shape, values if list(axes) == sorted(axes) else None)


def _transpose(ctx: Context) -> Sizes:
    order = integers(ctx.node.attrs, "permutation", "dims")
    return tuple(ranked(ctx.shape(0), len(order))[axis] for axis in order)


def concatenation(ctx: Context) -> Fact:
    axis = _axis(ctx, "dimension", "dim", "axis")
    others = merge(*(spliced(fact.shape, axis, None) for fact in ctx.inputs))
    shape = spliced(others, axis, plus(*(size_at(fact.shape, axis) for fact in ctx.inputs)))
    values = (value for slot in range(len(ctx.inputs)) for value in ctx.values(slot) or ())
    return _with_values(shape, values if axis == 0 or len(shape or ()) == 1 else None)


def _settings(ctx: Context, first_slot: int, *keys: str) -> Iterable[Sequence[Size]]:
    """For each axis, its settings. They are inputs of an op's dynamic form, and else attrs."""
    if len(ctx.inputs) > first_slot:
        return zip(*(ctx.sizes(slot) or () for slot in range(first_slot, first_slot + len(keys))), strict=True)
    return zip(*(integers(ctx.node.attrs, *own.split(), otherwise=()) for own in keys), strict=True)


def _slice(ctx: Context) -> Fact:
    bounds = [known(own) for own in _settings(ctx, 1, "start_indices", "limit_indices", "strides")]
    ranges = [None if own is None else range(*own) for own in bounds]
    shape, values = tuple(None if own is None else len(own) for own in ranges), ctx.inputs[0].values
    is_from_vector = values and len(ranges) == 1 and ranges[0] and ranges[0].stop <= len(values)
    return _with_values(shape, [(values or ())[index] for index in ranges[0] or ()] if is_from_vector else None)


def _pad(ctx: Context) -> Sizes:
    margins = list(_settings(ctx, 2, "edge_padding_low low", "edge_padding_high high", "interior_padding interior"))
    return tuple(
        plus(size, low, high, times(size and minus(size, 1), interior))
        for size, (low, high, interior) in zip(ranked(ctx.shape(0), len(margins)), margins, strict=True)
    )


def _gather(ctx: Context) -> Sizes:
    """The axes of the slices stand at `offset_dims`, among those of the indices."""
    attrs, indices = ctx.node.attrs, ctx.shape(1)
    sizes = ctx.as_shape(2) if len(ctx.inputs) > 2 else integers(attrs, "slice_sizes")
    if indices is None or sizes is None:
        return None
    dropped = [*integers(attrs, "collapsed_slice_dims", otherwise=())]
    dropped += integers(attrs, "operand_batching_dims", otherwise=())
    kept = [size for axis, size in enumerate(sizes) if axis not in dropped]
    (vector_axis,) = integers(attrs, "index_vector_dim", otherwise=[0])
    shape = [size for axis, size in enumerate(indices) if axis != vector_axis]
    for axis, size in zip(integers(attrs, "offset_dims", otherwise=()), kept, strict=True):
        shape.insert(axis, size)
    return tuple(shape)


def _bitcast(ctx: Context) -> Sizes:
    """A narrower type adds a last axis, and a wider one takes it away."""
    shape, result = ctx.shape(0), _stated(ctx)
    return None if shape is None or result is None else (*shape[: len(result)], *result[len(shape) :])


def _fft(ctx: Context) -> Sizes:
    kind, length = fft_type(ctx.node.attrs), integers(ctx.node.attrs, "fft_length", "length")[-1]
    return spliced(ctx.shape(0), -1, length // 2 + 1 if kind == "RFFT" else length)


def _on_integers(function: Callable[..., int | None]) -> Rule:
    """For an elementwise op that no op of TensorFlow folds in the same way."""

    def rule(ctx: Context) -> Fact:
        operands = map(known, zip(*(fact.values or () for fact in ctx.inputs), strict=False))
        return _with_values(same_or_scalar(ctx), [None if own is None else function(*own) for own in operands])

    return rule


def _remainder(dividend: int, divisor: int) -> int | None:
    """It has the dividend's sign."""
    return abs(dividend) % abs(divisor) * (-1 if dividend < 0 else 1) if divisor else None


def _group_size(ctx: Context) -> Size:
    groups = one(ctx.node.attrs.get("replica_groups"), Tensor)
    return (groups and size_at(groups.shape, -1)) or None


def _resized(shape: Sizes, axis: int, resize: Callable[[Size, Size], Size], factor: Size) -> Sizes:
    return spliced(shape, axis, resize(size_at(shape, axis), factor))


def _all_gather(ctx: Context) -> list[Sizes]:
    return [_resized(fact.shape, _axis(ctx, "all_gather_dim"), times, _group_size(ctx)) for fact in ctx.inputs]


def reduce_scatter(ctx: Context) -> Sizes:
    return _resized(ctx.shape(0), _axis(ctx, "scatter_dimension"), divided, _group_size(ctx))


def _all_to_all(ctx: Context) -> list[Sizes]:
    parts = ctx.attr("split_count", int)
    split = [_resized(fact.shape, _axis(ctx, "split_dimension"), divided, parts) for fact in ctx.inputs]
    return [_resized(shape, _axis(ctx, "concat_dimension"), times, parts) for shape in split]


def _each_input(ctx: Context) -> list[Result]:
    return list(ctx.inputs)


def _from_elements(ctx: Context) -> Fact:
    return _with_values(_stated(ctx), [(fact.values or [None])[0] for fact in ctx.inputs])


def _extract(ctx: Context) -> Fact:
    values, index = ctx.inputs[0].values, ctx.number(1) if len(ctx.inputs) == 2 else 0
    return _with_values((), values[index:][:1] if values and index is not None and len(ctx.inputs) <= 2 else None)


def _as_vector(sizes: Sizes) -> Fact:
    return Fact((None,)) if sizes is None else _with_values((len(sizes),), sizes)


def _broadcast_shapes(ctx: Context) -> Fact:
    return _as_vector(reduce(broadcast, map(ctx.as_shape, range(len(ctx.inputs)))))


RULES = table(
    (in_hlo("get_dimension_size") + " tensor.dim", _dimension_size),
    (in_hlo("set_dimension_size"), _set_dimension_size),
    (in_hlo("reshape dynamic_reshape"), _reshape),
    (in_hlo("broadcast_in_dim dynamic_broadcast_in_dim"), _broadcast_in_dim),
    (
        in_hlo("broadcast"),
        lambda ctx: concat(tuple(integers(ctx.node.attrs, "broadcast_sizes", "sizes")), ctx.shape(0)),
    ),
    (in_hlo("dynamic_iota"), "-> $0"),
    (in_hlo("rng"), "-> $2"),
    (in_hlo("transpose"), _transpose),
    (in_hlo("concatenate"), concatenation),
    (in_hlo("slice real_dynamic_slice"), _slice),
    (in_hlo("pad dynamic_pad"), _pad),
    (in_hlo("gather dynamic_gather"), _gather),
    (in_hlo("bitcast_convert"), _bitcast),
    (in_hlo("fft"), _fft),
    (in_hlo("sign"), _on_integers(lambda value: (value > 0) - (value < 0))),
    (in_hlo("remainder"), _on_integers(_remainder)),
    (in_hlo("clamp"), _on_integers(lambda low, value, high: min(max(value, low), high))),
    (in_hlo("cbrt round_nearest_afz count_leading_zeros complex real imag reduce_precision reverse copy"), "x -> x"),
    (in_hlo("dynamic_update_slice uniform_quantize uniform_dequantize collective_permute"), "x -> x"),
    (in_hlo("collective_broadcast") + " chlo.constant_like sdy.all_reduce sdy.reduce_scatter", "x -> x"),
    (in_hlo("batch_norm_inference batch_norm_training batch_norm_grad"), "x c -> x c"),
    (in_hlo("triangular_solve"), "_ x -> x"),
    (in_hlo("all_gather"), _all_gather),
    (in_hlo("all_to_all"), _all_to_all),
    (in_hlo("optimization_barrier") + " sdy.named_computation shape.assuming scf.execute_region", _each_input),
    (in_hlo("tuple"), lambda ctx: Fact(contents=HandleData(tuple(fact.shape for fact in ctx.inputs)))),
    (in_hlo("get_tuple_element"), lambda ctx: ctx.handle_shape(0, integers(ctx.node.attrs, "index")[0])),
    ("chlo.top_k mhlo.topk", "[*x,?] -> [*x,?]"),
    # The dialects in which MHLO computes shapes.
    ("shape.shape_of", lambda ctx: _as_vector(ctx.shape(0))),
    ("shape.broadcast", _broadcast_shapes),
    ("shape.num_elements", lambda ctx: _with_values((), [count(ctx.as_shape(0))])),
    ("tensor.from_elements", _from_elements),
    ("tensor.extract", _extract),
)
