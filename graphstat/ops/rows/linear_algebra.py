"""Matrix products, Einsum, factorisations and diagonals."""

from graphstat.ir.graph import Node
from graphstat.ir.polynomial import Count
from graphstat.ir.sizes import (
    Size,
    Sizes,
    at_least,
    broadcast,
    concat,
    count,
    divided,
    least,
    merge,
    minus,
    plus,
    ranked,
    same,
    size_at,
    times,
    unknown,
)
from graphstat.ops.aliasing import Aliasing
from graphstat.ops.einsum import ELLIPSIS, Equation
from graphstat.ops.formula import Formula, free, fused, twice
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Malformed

_FLIPS = (("transpose_a", "adj_x", "adjoint_a"), ("transpose_b", "adj_y", "adjoint_b"))


def _label_sizes(ctx: Context, equation: Equation) -> tuple[dict[str, Size], Sizes]:
    """The size of each label, and those of the ellipsis."""
    operands, output, has_arrow = equation
    if not has_arrow or len(operands) != len(ctx.inputs) or not set(output) <= {*"".join(operands), ELLIPSIS}:
        raise Malformed("its equation doesn't fit its inputs")
    sizes: dict[str, Size] = {}
    ellipsis: Sizes = ()
    for labels, shape in zip(operands, (fact.shape for fact in ctx.inputs), strict=True):
        first, dot, last = labels.partition(ELLIPSIS)
        if dot and shape is not None:
            end = len(at_least(shape, len(labels) - 1) or ()) - len(last)
            ellipsis, shape = broadcast(ellipsis, shape[len(first) : end]), shape[: len(first)] + shape[end:]
        elif dot:
            ellipsis = None
        for label, size in zip(first + last, ranked(shape, len(first + last)), strict=True):
            sizes[label] = same(sizes.get(label), size)
    return sizes, ellipsis


def _einsum(ctx: Context) -> Sizes:
    equation = Equation.of(ctx.node)
    sizes, ellipsis = _label_sizes(ctx, equation)
    return concat(*(ellipsis if label == ELLIPSIS else (sizes[label],) for label in equation.output))


def _einsum_flops(ctx: Context, output: Sizes) -> Size:
    equation = Equation.of(ctx.node)
    sizes, ellipsis = _label_sizes(ctx, equation)
    terms, sums = times(count(ellipsis), *sizes.values()), not sizes.keys() <= set(equation.output)
    if len(ctx.inputs) == 1:
        return minus(terms, count(output)) if sums else 0
    return times(2 if sums else 1, terms)


def _einsum_products(ctx: Context, output: Sizes) -> Size:
    sizes, ellipsis = _label_sizes(ctx, Equation.of(ctx.node))
    return times(count(ellipsis), *sizes.values()) if len(ctx.inputs) > 1 else 0


def _transposed_by_einsum(node: Node) -> list[bool]:
    """Of two operands and their result: whether that is in another order than a batch MatMul's."""
    operands, result, _ = Equation.of(node)
    if len(operands) != 2:
        return []
    left, right = operands
    batch = "".join(label for label in left if label in right and label in result)
    summed = "".join(label for label in left if label not in result)
    rows, columns = ("".join(label for label in own if label not in batch + summed) for own in (left, right))
    return [
        left not in (batch + rows + summed, batch + summed + rows),
        right not in (batch + columns + summed, batch + summed + columns),
        result != batch + rows + columns,
    ]


def _matrices(shape: Sizes) -> tuple[Sizes, Size, Size]:
    """The batch axes, the rows and the columns."""
    at_least(shape, 2)
    return (None, None, None) if shape is None else (shape[:-2], shape[-2], shape[-1])


def _matmul_operand(ctx: Context, side: int, shape: Sizes) -> tuple[Sizes, Size, Size]:
    """One side of a product, after any transposing."""
    batch, rows, columns = _matrices(shape)
    return (batch, columns, rows) if any(map(ctx.flag, _FLIPS[side])) else (batch, rows, columns)


def _product(ctx: Context, left: Sizes, right: Sizes) -> Sizes:
    (first, rows, inner), (second, other, columns) = _matmul_operand(ctx, 0, left), _matmul_operand(ctx, 1, right)
    same(inner, other)
    return concat((merge if ctx.node.kind == "BatchMatMul" else broadcast)(first, second), (rows, columns))


def _matmul(ctx: Context) -> Sizes:
    return _product(ctx, ranked(ctx.shape(0), 2), ranked(ctx.shape(1), 2))


def _batch_matmul(ctx: Context) -> Sizes:
    return _product(ctx, ctx.shape(0), ctx.shape(1))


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


def _products(ctx: Context, output: Sizes) -> Size:
    inner = _matmul_operand(ctx, 0, ctx.shape(0))[2]
    return times(count(output), inner if isinstance(inner, Count) else _matmul_operand(ctx, 1, ctx.shape(1))[1])


def _sparse_products(ctx: Context, output: Sizes) -> Size:
    return times(count(ctx.shape(1)), size_at(output, 1))


def _sparse_product(ctx: Context) -> Sizes:
    return _product(ctx, ctx.as_shape(2, 2), ranked(ctx.shape(3), 2))


def _factorisation(thirds: int, squares: int = 0) -> Formula:
    """For each n by n matrix: so many thirds of n cubed, and so many times n squared for each column to solve."""

    def formula(ctx: Context, output: Sizes) -> Size:
        size, elements = size_at(ctx.shape(0), -1), count(ctx.shape(0))
        if not (isinstance(size, Count) and isinstance(elements, Count)):
            return None
        return plus((thirds * size * elements + 1) // 3, times(squares, size, count(output)))

    return formula


ROWS = [
    Row("MatMul SparseMatMul", _matmul, multiply_adds=_products),
    Row("_FusedMatMul", _matmul, fused(twice(_products)), multiply_adds=_products),
    Row("QuantizedMatMul", lambda ctx: [_matmul(ctx), (), ()], multiply_adds=_products),
    Row("UniformQuantizedDot UniformQuantizedDotHybrid", "[m,k] [k,n] -> [m,n]", multiply_adds=_products),
    Row("BatchMatMul BatchMatMulV2 BatchMatMulV3", _batch_matmul, multiply_adds=_products),
    Row("SparseTensorDenseMatMul", _sparse_product, multiply_adds=_sparse_products),
    Row("Einsum XlaEinsum", _einsum, _einsum_flops, Aliasing(copies=_transposed_by_einsum), _einsum_products),
    Row("Cross", "[*x,3] [*x,3] -> [*x,3]"),
    Row("Cholesky", "[*b,n,n] -> [*b,n,n]", _factorisation(1)),
    Row("MatrixInverse", "[*b,n,n] -> [*b,n,n]", _factorisation(6)),
    Row("MatrixSquareRoot MatrixLogarithm", "[*b,n,n] -> [*b,n,n]"),
    Row("MatrixDeterminant LogMatrixDeterminant", "[*b,n,n] -> b", _factorisation(2)),
    Row("Lu", "[*b,n,n] -> [*b,n,n] [*b,n]", _factorisation(2)),
    Row("MatrixSolve", "[*b,n,n] [*b,n,k] -> [*b,n,k]", _factorisation(2, 2)),
    Row("MatrixSolveLs", "[*b,m,n] [*b,m,k] -> [*b,n,k]"),
    Row("MatrixTriangularSolve", _triangular_solve, _factorisation(0, 1)),
    Row("TridiagonalSolve", "[*b,3,n] [*b,n,k] -> [*b,n,k]"),
    Row("TridiagonalMatMul", "_ _ _ x -> x"),
    Row("Qr", _qr),
    Row("Svd", _svd),
    Row("SelfAdjointEigV2 Eig", _eigen),
    Row("MatrixBandPart", "x -> x", free),
    Row("Diag", "x -> [*x,*x]", free),
    Row("DiagPart", _diag_part, free),
    Row("MatrixDiag", "[*b,n] -> [*b,n,n]", free),
    Row("MatrixDiagV2 MatrixDiagV3", _matrix_diag, free),
    Row("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", _matrix_diag_part, free),
    Row("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", _set_diag, free),
]
