"""Matrix products, Einsum, factorisations and diagonals."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graphstat.analyses.shapes.rule import Context, Malformed, table
from graphstat.analyses.shapes.sizes import (
    Size,
    Sizes,
    at_least,
    broadcast,
    concat,
    divided,
    least,
    merge,
    plus,
    ranked,
    same,
    unknown,
)

_FLIPS = (("transpose_a", "adj_x", "adjoint_a"), ("transpose_b", "adj_y", "adjoint_b"))


class Einsum(NamedTuple):
    sizes: dict[str, Size]
    """Of each label."""
    ellipsis: Sizes
    output: str
    """Its labels, with a dot for the ellipsis."""

    @property
    def shape(self) -> Sizes:
        return concat(*(self.ellipsis if label == "." else (self.sizes.get(label),) for label in self.output))


def read_einsum(equation: bytes, shapes: Sequence[Sizes]) -> Einsum:
    left, arrow, output = re.sub(r"\s", "", equation.decode(errors="replace")).replace("...", ".").partition("->")
    if not arrow or left.count(",") != len(shapes) - 1 or not set(output) <= {*left, "."}:
        raise Malformed("its equation doesn't fit its inputs")
    sizes: dict[str, Size] = {}
    ellipsis: Sizes = ()
    for labels, shape in zip(left.split(","), shapes, strict=True):
        first, dot, last = labels.partition(".")
        if dot and shape is not None:
            end = len(at_least(shape, len(labels) - 1) or ()) - len(last)
            ellipsis, shape = broadcast(ellipsis, shape[len(first) : end]), shape[: len(first)] + shape[end:]
        elif dot:
            ellipsis = None
        for label, size in zip(first + last, ranked(shape, len(first + last)), strict=True):
            sizes[label] = same(sizes.get(label), size)
    return Einsum(sizes, ellipsis, output)


def _matrices(shape: Sizes) -> tuple[Sizes, Size, Size]:
    """The batch axes, the rows and the columns."""
    at_least(shape, 2)
    return (None, None, None) if shape is None else (shape[:-2], shape[-2], shape[-1])


def matmul_operand(ctx: Context, side: int, shape: Sizes) -> tuple[Sizes, Size, Size]:
    """One side of a product, after any transposing."""
    batch, rows, columns = _matrices(shape)
    return (batch, columns, rows) if any(map(ctx.flag, _FLIPS[side])) else (batch, rows, columns)


def _product(ctx: Context, left: Sizes, right: Sizes) -> Sizes:
    (first, rows, inner), (second, other, columns) = matmul_operand(ctx, 0, left), matmul_operand(ctx, 1, right)
    same(inner, other)
    return concat((merge if ctx.node.op == "BatchMatMul" else broadcast)(first, second), (rows, columns))


def _matmul(ctx: Context) -> Sizes:
    return _product(ctx, ranked(ctx.shape(0), 2), ranked(ctx.shape(1), 2))


def _qr(ctx: Context) -> list[Sizes]:
    batch, rows, columns = _matrices(ctx.shape(0))
    inner = rows if ctx.flag("full_matrices") else least(rows, columns)
    return [concat(batch, (rows, inner)), concat(batch, (inner, columns))]


def _svd(ctx: Context) -> list[Sizes]:
    batch, rows, columns = _matrices(ctx.shape(0))
    inner, is_full = least(rows, columns), ctx.flag("full_matrices")
    vectors = [concat(batch, (size, size if is_full else inner)) for size in (rows, columns)]
    return [concat(batch, (inner,)), *(vectors if ctx.flag("compute_uv") else [(0,), (0,)])]


def _eigen(ctx: Context) -> list[Sizes]:
    batch, rows, columns = _matrices(ctx.shape(0))
    size = same(rows, columns)
    return [concat(batch, (size,)), concat(batch, (size, size)) if ctx.flag("compute_v") else (0,)]


def _triangular_solve(ctx: Context) -> Sizes:
    (first, rows, columns), (second, size, sides) = _matrices(ctx.shape(0)), _matrices(ctx.shape(1))
    return concat(broadcast(first, second), (same(rows, columns, size), sides))


def _diag_part(ctx: Context) -> Sizes:
    shape = ctx.shape(0)
    half = None if shape is None else divided(len(shape), 2)
    return merge(shape[:half], shape[half:]) if shape is not None and isinstance(half, int) else None


def _matrix_diag(ctx: Context) -> Sizes:
    shape, band = ctx.shape(0), ctx.numbers(1)
    if shape is None or not band:
        return None
    low, high = band[0], band[-1]
    batch = (at_least(shape, 1 if low == high else 2) or ())[: -1 if low == high else -2]
    rows, columns = plus(shape[-1], -min(high, 0)), plus(shape[-1], max(low, 0))  # the fewest that will do
    asked = ctx.number(2), ctx.number(3)
    if asked == (-1, -1):  # square
        return (*batch, *[plus(shape[-1], max(-high, low, 0))] * 2)
    if None in asked:
        rows = columns = None
    return (*batch, rows if asked[0] == -1 else asked[0], columns if asked[1] == -1 else asked[1])


def _matrix_diag_part(ctx: Context) -> Sizes:
    batch, rows, columns = _matrices(ctx.shape(0))
    band = ctx.numbers(1) if len(ctx.inputs) > 1 else [0]
    if not band:
        return None
    low, high = band[0], band[-1]
    length = least(plus(rows, min(high, 0)), plus(columns, -max(low, 0)))
    return concat(batch, () if low == high else (high - low + 1,), (length,))


def _set_diag(ctx: Context) -> Sizes:
    shape, diagonal = at_least(ctx.shape(0), 2), ctx.shape(1)
    band = ctx.numbers(2) if len(ctx.inputs) > 2 else [0]
    if diagonal is None or not band:
        return shape
    return merge(shape, concat(diagonal[: -1 if band[0] == band[-1] else -2], unknown(2)))


RULES = table(
    ("MatMul SparseMatMul _FusedMatMul", _matmul),
    ("QuantizedMatMul", lambda ctx: [_matmul(ctx), (), ()]),
    ("BatchMatMul BatchMatMulV2 BatchMatMulV3", lambda ctx: _product(ctx, ctx.shape(0), ctx.shape(1))),
    ("SparseTensorDenseMatMul", lambda ctx: _product(ctx, ctx.as_shape(2, 2), ranked(ctx.shape(3), 2))),
    ("Einsum XlaEinsum", lambda ctx: read_einsum(ctx.attr("equation", bytes), [f.shape for f in ctx.inputs]).shape),
    ("Cross", "[*x,3] [*x,3] -> [*x,3]"),
    ("Cholesky MatrixInverse MatrixSquareRoot MatrixLogarithm", "[*b,n,n] -> [*b,n,n]"),
    ("MatrixDeterminant LogMatrixDeterminant", "[*b,n,n] -> b"),
    ("Lu", "[*b,n,n] -> [*b,n,n] [*b,n]"),
    ("MatrixSolve", "[*b,n,n] [*b,n,k] -> [*b,n,k]"),
    ("MatrixSolveLs", "[*b,m,n] [*b,m,k] -> [*b,n,k]"),
    ("MatrixTriangularSolve", _triangular_solve),
    ("TridiagonalSolve", "[*b,3,n] [*b,n,k] -> [*b,n,k]"),
    ("TridiagonalMatMul", "_ _ _ x -> x"),
    ("Qr", _qr),
    ("Svd", _svd),
    ("SelfAdjointEigV2 Eig", _eigen),
    ("MatrixBandPart", "x -> x"),
    ("Diag", "x -> [*x,*x]"),
    ("DiagPart", _diag_part),
    ("MatrixDiag", "[*b,n] -> [*b,n,n]"),
    ("MatrixDiagV2 MatrixDiagV3", _matrix_diag),
    ("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", _matrix_diag_part),
    ("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", _set_diag),
)
