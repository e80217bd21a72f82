"""Arithmetic on shapes that are partly known."""

import math
from collections.abc import Iterable
from typing import TypeAlias

from graphstat.ir.polynomial import Count, Polynomial, degree, is_at_most, largest, smallest, sum_of, terms_of
from graphstat.ir.requirements import require_equal
from graphstat.ir.shape import MAX_RANK, Dims, Formulas, format_dims

Size: TypeAlias = Count | str | None
"""A string stands for a size of which only its identity is known, which is all that TensorFlow's own tools know."""
Sizes: TypeAlias = tuple[Size, ...] | None


class Contradiction(Exception):
    """No tensors can have these shapes and values."""


def to_dims(shape: Sizes) -> Dims:
    return None if shape is None else tuple([size if isinstance(size, int) else None for size in shape])


def to_formulas(shape: Sizes) -> Formulas:
    if shape is None:
        return None
    return tuple([str(size) if isinstance(size, Polynomial) else exact(size) for size in shape])  # type: ignore[misc]


def format_sizes(shape: Sizes) -> str:
    return format_dims(to_formulas(shape))


def exact(size: object) -> Count | None:
    """A number or a formula."""
    return size if isinstance(size, Count) else None


def as_number(size: object) -> int | None:
    return size if isinstance(size, int) else None


def known(sizes: Iterable[object] | None) -> list[int] | None:
    """The sizes, if all of them are known."""
    items = list(sizes or ())
    numbers = [item for item in items if isinstance(item, int)]
    return numbers if sizes is not None and len(numbers) == len(items) else None


def all_exact(sizes: Iterable[object] | None) -> list[Count] | None:
    """The sizes, if each is a number or a formula."""
    items = list(sizes or ())
    counts = [item for item in items if isinstance(item, Count)]
    return counts if sizes is not None and len(counts) == len(items) else None


def unknown(rank: Size) -> Sizes:
    return (None,) * rank if isinstance(rank, int) and rank <= MAX_RANK else None


def same(*sizes: Size) -> Size:
    """The best that is known of sizes that must be equal."""
    best: Size = None
    for size in sizes:
        if not (isinstance(size, Count) and isinstance(best, Count)):
            best = size if best is None or isinstance(size, Count) else best
        elif size != best:
            if isinstance(size, int) and isinstance(best, int):
                raise Contradiction(f"the sizes {best} and {size} must be equal")
            require_equal(best, size)
            best = min(best, size, key=lambda own: (isinstance(own, Polynomial), len(str(own))))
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
    is_comparable = isinstance(one, int) or isinstance(other, int) or all_exact((one, other))
    return same(one, other) if is_comparable else None


def plus(*sizes: Size) -> Size:
    others = [size for size in sizes if size != 0]
    if len(others) == 1:
        return others[0]
    counts = all_exact(others)
    return None if counts is None else sum_of(counts)


def minus(size: Size, less: Size) -> Size:
    return plus(size, -less) if isinstance(less, Count) else None


def times(*sizes: Size) -> Size:
    others = [size for size in sizes if size != 1]
    if 0 in others:
        return 0
    if len(others) == 1:
        return others[0]
    counts = all_exact(others)
    return None if counts is None else math.prod(counts)


def count(shape: Sizes) -> Size:
    return None if shape is None else times(*shape)


def divided(size: Size, parts: Size) -> Size:
    """It must come out even."""
    if not (isinstance(size, Count) and isinstance(parts, Count)):
        return size if parts == 1 else None
    if isinstance(parts, int) and (parts <= 0 or (isinstance(size, int) and size % parts)):
        raise Contradiction(f"{size} must be a multiple of {parts}")
    require_equal(size, size // parts * parts)
    return size // parts


def least(one: Size, other: Size) -> Size:
    if isinstance(one, Count) and isinstance(other, Count):
        return smallest(one, other)
    return 0 if 0 in (one, other) else None


def not_negative(size: Count) -> Count:
    """A window's count of places is taken to be positive, as a formula is for sizes at which the windows fit."""
    has_stride = any(factor.function == "//" for monomial in terms_of(size) for factor in monomial)
    return size if has_stride and grows(size) else largest(size, 0)


def grows(size: Count) -> bool:
    """Whether it is positive once the named sizes are large enough."""
    terms = [(monomial, coefficient) for monomial, coefficient in terms_of(size).items() if monomial]
    return degree(size) > 0 and all(coefficient > 0 for _, coefficient in terms)


def is_negative(size: Count) -> bool | None:
    """None if that depends on the named sizes."""
    if is_at_most(0, size) or grows(size):
        return False
    return True if is_at_most(size, -1) or grows(-size) else None


def truncated_quotient(dividend: Count, divisor: Count) -> Count | None:
    """Rounded towards zero."""
    signs = is_negative(dividend), is_negative(divisor)
    if None in signs:
        return None
    return dividend // divisor if signs[0] == signs[1] else -(-dividend // divisor)
