"""Arithmetic on shapes that are partly known."""

import math
from collections.abc import Iterable
from typing import TypeAlias

from graphstat.ir.shape import MAX_RANK, Dims, format_dims

Size: TypeAlias = int | str | None
"""A string names an unknown dimension of an input, so that two uses of the batch size are known to be equal."""
Sizes: TypeAlias = tuple[Size, ...] | None


class Contradiction(Exception):
    """No tensors can have these shapes and values."""


def to_dims(shape: Sizes) -> Dims:
    return None if shape is None else tuple([size if isinstance(size, int) else None for size in shape])


def format_sizes(shape: Sizes) -> str:
    return format_dims(to_dims(shape))


def known(sizes: Iterable[object] | None) -> list[int] | None:
    """The sizes, if all of them are known."""
    items = list(sizes or ())
    numbers = [item for item in items if isinstance(item, int)]
    return numbers if sizes is not None and len(numbers) == len(items) else None


def unknown(rank: Size) -> Sizes:
    return (None,) * rank if isinstance(rank, int) and rank <= MAX_RANK else None


def same(*sizes: Size) -> Size:
    """The best that is known of sizes that must be equal."""
    best: Size = None
    for size in sizes:
        if isinstance(size, int) and isinstance(best, int) and size != best:
            raise Contradiction(f"the sizes {best} and {size} must be equal")
        if best is None or isinstance(size, int):
            best = size
    return best


def merge(*shapes: Sizes) -> Sizes:
    """The best that is known of shapes that must be equal."""
    best: Sizes = None
    for shape in shapes:
        if best is None:
            best = shape
        elif shape is not None and shape != best:
            best = tuple(map(same, best, ranked(shape, len(best))))
    return best


def relax(first: Sizes, second: Sizes) -> Sizes:
    """The most specific shape that fits both."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(one if one == other else None for one, other in zip(first, second, strict=True))


def ranked(shape: Sizes, rank: int) -> tuple[Size, ...]:
    if shape is not None and len(shape) != rank:
        raise Contradiction(f"{format_sizes(shape)} must have rank {rank}")
    return (None,) * rank if shape is None else shape


def at_least(shape: Sizes, rank: int) -> Sizes:
    if shape is not None and len(shape) < rank:
        raise Contradiction(f"{format_sizes(shape)} must have rank {rank} or more")
    return shape


def axis_of(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Contradiction(f"axis {axis} is outside rank {rank}")
    return axis % rank


def size_at(shape: Sizes, axis: int) -> Size:
    return None if shape is None else shape[axis_of(axis, len(shape))]


def spliced(shape: Sizes, axis: int | None, *sizes: Size) -> Sizes:
    """With these in place of one axis. If it is unknown which, only the rank is left."""
    if shape is None or axis is None:
        return None if shape is None else unknown(len(at_least(shape, 1) or ()) - 1 + len(sizes))
    axis = axis_of(axis, len(shape))
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def inserted(shape: Sizes, axis: int | None, size: Size) -> Sizes:
    if shape is None or axis is None:
        return None if shape is None else unknown(len(shape) + 1)
    axis = axis_of(axis, len(shape) + 1)
    return (*shape[:axis], size, *shape[axis:])


def concat(*parts: Sizes) -> Sizes:
    """The axes of one shape after those of another."""
    return None if None in parts else tuple(size for part in parts for size in part or ())


def after(shape: Sizes, count: int) -> Sizes:
    """Without its first axes."""
    return None if shape is None else (at_least(shape, count) or ())[count:]


def broadcast(first: Sizes, second: Sizes) -> Sizes:
    if first is None or second is None:
        return None
    if first == second:
        return first
    rank = max(len(first), len(second))
    return tuple(map(_broadcast_size, (1,) * (rank - len(first)) + first, (1,) * (rank - len(second)) + second))


def _broadcast_size(one: Size, other: Size) -> Size:
    if one == 1 or other == 1 or one == other:
        return other if one == 1 else one
    return same(one, other) if isinstance(one, int) or isinstance(other, int) else None


def plus(*sizes: Size) -> Size:
    others = [size for size in sizes if size != 0]
    if len(others) == 1:
        return others[0]
    numbers = known(others)
    return None if numbers is None else sum(numbers)


def minus(size: Size, less: Size) -> Size:
    return plus(size, -less) if isinstance(less, int) else None


def times(*sizes: Size) -> Size:
    others = [size for size in sizes if size != 1]
    if 0 in others:
        return 0
    if len(others) == 1:
        return others[0]
    numbers = known(others)
    return None if numbers is None else math.prod(numbers)


def count(shape: Sizes) -> Size:
    return None if shape is None else times(*shape)


def divided(size: Size, parts: Size) -> Size:
    """It must come out even."""
    if not (isinstance(size, int) and isinstance(parts, int)):
        return size if parts == 1 else None
    if parts <= 0 or size % parts:
        raise Contradiction(f"{size} must be a multiple of {parts}")
    return size // parts


def least(one: Size, other: Size) -> Size:
    if isinstance(one, int) and isinstance(other, int):
        return min(one, other)
    return 0 if 0 in (one, other) else None
