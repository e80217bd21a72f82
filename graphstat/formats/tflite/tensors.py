"""The type of each tensor of a subgraph, and the values of those that are constants."""

import math
from collections.abc import Sequence
from functools import partial

from graphstat.formats.tflite.flatbuffer import Buffer, Record, Span, damaged, label
from graphstat.formats.tflite.sparse import Sparse
from graphstat.formats.tflite.values import File, LazyNumbers, Numbers
from graphstat.ir.dtypes import LAYOUTS, DType, byte_size
from graphstat.ir.graph import NumberedTensor, TensorType
from graphstat.ir.pieces import Piece
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import MAX_RANK, Shape, element_count
from graphstat.ir.tensor import Tensor

_SEPARATE = 1  # a larger offset is that of a buffer which follows the flatbuffer
_NO_NUMBERS = Numbers(Span(0, 0), "float32")


def dtype_of(number: int) -> str | None:
    name = (label("TensorType", number) or "").lower()
    return name if name in LAYOUTS else None


def buffer_span(buffer: Buffer, record: Record) -> Span:
    if record["offset"] <= _SEPARATE:
        return record.span("data")
    buffer.require(record["offset"], record["size"])
    return Span(record["offset"], record["size"], is_appended=True)


class Tensors:
    def __init__(self, file: File, buffers: Sequence[Span], records: Sequence[Record]) -> None:
        self._file, self._buffers, self._records = file, buffers, records
        self.unread: list[str] = []
        """The constants whose values can't be read."""
        self.unscaled: list[str] = []
        """The tensors whose scales can't be used."""
        self.types = [self._type(record) for record in records]

    def has_rank(self, index: int) -> bool:
        """The file has the same empty shape for a scalar and for an unknown rank. Only newer files say which."""
        return bool(self.types[index].planned_shape or self._records[index]["has_rank"])

    def is_state(self, index: int) -> bool:
        return bool(self._records[index]["is_variable"])

    def numbered(self, index: int, value: Tensor | None) -> NumberedTensor:
        kind, data = self.types[index], self._data(index)
        if self.is_state(index):
            return NumberedTensor(kind, "state")
        if self._records[index]["external_buffer"] or (data.length and data.is_appended):
            return NumberedTensor(kind, "appended", value)
        return NumberedTensor(kind, "flatbuffer" if data.length else "none", value)

    def _type(self, record: Record) -> TensorType:
        shape, signature, dtype = record["shape"], record["shape_signature"], dtype_of(record["type"])
        if max(len(shape), len(signature)) > MAX_RANK:
            raise damaged(f"a tensor has over {MAX_RANK} axes")
        dims = tuple(None if size < 0 else size for size in (signature if len(signature) == len(shape) else shape))
        planned = tuple(max(size, 0) if size != -1 else 1 for size in shape)
        name, stated = (record["name"] or b"").decode(errors="backslashreplace"), record["quantization"]
        # A float tensor may have a range from calibration, which says nothing of its values.
        is_quantized = "int" in (dtype or "") and stated and _has_scales(stated)
        quantization = self._quantization(stated, dtype, planned) if is_quantized else None
        if is_quantized and not quantization:
            self.unscaled.append(name)
        return TensorType(DType(dtype), Shape(dims), name=name, quantization=quantization, planned_shape=planned)

    def _quantization(self, record: Record, dtype: str | None, shape: tuple[int, ...]) -> Quantization | None:
        """None if its scales don't fit its shape."""
        details = record.union("details", "QuantizationDetails")
        if details and "block_size" in details.fields:
            scales, zero_points = self._numbers_in(details["scales"]), self._numbers_in(details["zero_points"])
            blocks = _blocks(details, shape)
        else:
            scales, zero_points = Numbers.of(record, "scale"), Numbers.of(record, "zero_point")
            axis = record["quantized_dimension"] if len(shape) > 1 else 0  # a bias may have its filter's axis
            blocks = ((axis, 1),) if scales.span.length > 1 else ()
        count = scales.span.length
        if len(blocks) > len(shape) or any(not 0 <= axis < len(shape) or size < 1 for axis, size in blocks):
            return None
        if not count or count != math.prod(math.ceil(shape[axis] / size) for axis, size in blocks):
            return None
        if zero_points.span.length not in (0, 1, count):
            return None
        return Quantization(
            bits=byte_size(dtype, 8) or 8,
            scales=LazyNumbers(count, partial(self._file.array, scales)),
            zero_points=LazyNumbers(count, partial(self._file.array, zero_points) if zero_points.nbytes else int),
            blocks=blocks,
        )

    def _numbers_in(self, index: int) -> Numbers:
        """Of another tensor. A negative index stands for none."""
        dtype = dtype_of(self._records[index]["type"]) if 0 <= index < len(self._records) else None
        is_real = dtype is not None and ("int" in dtype or "float" in dtype)
        return Numbers.filling(self._data(index), dtype) if dtype and is_real else _NO_NUMBERS

    def storage(self, index: int) -> bytes | None:
        """Equal for two constants that are the same bytes of the file, as those of several signatures are."""
        data = self._data(index)
        return repr((data, self.types[index].dtype.name)).encode() if data.length else None

    def _data(self, index: int) -> Span:
        number = self._records[index]["buffer"]
        if number and number >= len(self._buffers):
            raise damaged(f"a tensor is in buffer {number:,} of {len(self._buffers):,}")
        return self._buffers[number] if number < len(self._buffers) else Span(0, 0)

    def constant(self, index: int) -> Tensor | None:
        """None for a tensor that has no values in any file."""
        record, kind, data = self._records[index], self.types[index], self._data(index)
        dtype, shape = kind.dtype.name, kind.planned_shape or ()
        size = element_count(shape)
        if not (data.length or record["external_buffer"] or size == 0):
            return None
        piece = self._piece(record, data, dtype, shape) if dtype and size is not None else None
        if piece is None:
            self.unread.append(kind.name or str(index))
            return Tensor(dtype, shape, quantization=kind.quantization)
        return Tensor(dtype, shape, (piece,), kind.quantization)

    def _piece(self, record: Record, data: Span, dtype: str, shape: tuple[int, ...]) -> Piece | None:
        """None if the values can't be read."""
        whole, size = partial(Piece, (0,) * len(shape), shape), math.prod(shape)
        nbytes = byte_size(dtype, size)
        if nbytes is None:
            is_there = dtype == "string" and data.length
            return whole(partial(self._file.strings, data, size), data.length) if is_there else None
        if sparsity := record["sparsity"]:
            sparse = Sparse(self._file, sparsity, Numbers.filling(data, dtype), shape)
            return whole(sparse.chunks, sparse.stored_bytes) if sparse.is_readable else None
        is_there = data.length >= nbytes
        return whole(partial(self._file.numbers, data.start, dtype, size), data.length) if is_there else None


def _has_scales(record: Record) -> bool:
    """Some tools write a scale of 0 for a tensor that isn't quantized."""
    count = record.span("scale").length
    return bool(record["details_type"] or count > 1 or (count and record["scale"][0]))


def _blocks(details: Record, shape: tuple[int, ...]) -> tuple[tuple[int, int], ...]:
    """Unless the file says more, each row is cut into blocks."""
    if "block_shape" in details.fields and details["block_shape"]:
        return tuple(enumerate(details["block_shape"]))
    axes = details["quantized_dimensions"] if "quantized_dimensions" in details.fields else range(len(shape))
    return tuple((axis, (details["block_size"] or 1) if axis == len(shape) - 1 else 1) for axis in axes)
