"""One type for values, whether they are read at once or streamed in pieces."""

import numpy as np
import pytest

from graphstat import GraphstatError
from graphstat.ir.pieces import Piece
from graphstat.ir.quantization import Quantization
from graphstat.ir.tensor import Tensor

INTEGERS = np.arange(-12, 12, dtype=np.int8).reshape(2, 3, 4)


def piece(array, start=(0, 0, 0)):
    data = array.tobytes()
    return Piece(start, array.shape, lambda: (data[at : at + 5] for at in range(0, len(data), 5)))


def real_values(tensor):
    return np.concatenate(list(tensor.arrays())).reshape(tensor.shape).tolist()


def test_slices_have_the_values_of_the_whole():
    whole = Tensor("int8", INTEGERS.shape, INTEGERS.tobytes)
    slices = piece(INTEGERS[..., :1]), piece(INTEGERS[..., 1:], (0, 0, 1))
    sliced, partial = Tensor("int8", INTEGERS.shape, slices), Tensor("int8", INTEGERS.shape, slices[:1])
    assert sliced == whole and sliced.values(3) == [-12, -11, -10]
    assert (partial.size, partial.nbytes, partial.values(1)) == (6, 6, None)


@pytest.mark.parametrize(
    ("blocks", "grid", "spread"),
    [
        ((), (1,), lambda own: own),
        (((0, 1),), (2, 1, 1), lambda own: own),
        (((1, 1),), (3, 1), lambda own: own),
        (((2, 1),), (4,), lambda own: own),
        (((1, 1), (2, 2)), (3, 2), lambda own: own.repeat(2, axis=1)),
        (((0, 1), (2, 3)), (2, 1, 2), lambda own: own.repeat([3, 1], axis=2)),
    ],
)
@pytest.mark.parametrize("is_fill", [False, True])
def test_integers_stand_for_real_numbers(blocks, grid, spread, is_fill):
    zero_points = np.arange(np.prod(grid)).reshape(grid) + 120
    scales = 0.5**zero_points * 2.0**120
    quantization = Quantization(8, tuple(scales.flat), tuple(zero_points.flat), blocks)
    integers = np.full_like(INTEGERS, -12) if is_fill else INTEGERS
    tensor = Tensor("int8", INTEGERS.shape, (lambda: b"\xf4") if is_fill else (piece(INTEGERS),), quantization)
    assert real_values(tensor) == ((integers - spread(zero_points)) * spread(scales)).tolist()
    assert tensor.values(1) == [-12]


def test_the_same_integers_with_another_scale_are_another_tensor():
    one, same, other = (Tensor("int8", (2,), lambda: b"\1", Quantization(8, (scale,), (0,))) for scale in (1, 1, 2))
    assert one == same != other


def test_a_huge_quantized_fill_is_never_expanded():
    shape = (2, 2**61)
    runs = list(Tensor("int8", shape, lambda: b"\3", Quantization(8, (0.5,), (1,))).arrays())
    assert (sum(map(len, runs)), runs[-1][-1]) == (2**62, 1)
    with pytest.raises(GraphstatError, match="repeats one integer"):
        list(Tensor("int8", shape, lambda: b"\3", Quantization(8, (0.5, 1), (0, 0), ((0, 1),))).arrays())
