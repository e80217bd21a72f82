"""The type of each tensor of a subgraph, and the values of those that are constants."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from graphstat.formats.tflite.flatbuffer import Buffer, Record, Span, damaged, label
from graphstat.formats.tflite.values import File, LazyNumbers, Level, densified
from graphstat.ir.dtypes import LAYOUTS, DType, byte_size
from graphstat.ir.graph import NumberedTensor, TensorType
from graphstat.ir.pieces import Chunk, Piece
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import MAX_RANK, Shape, element_count
from graphstat.ir.tensor import Tensor

_SEPARATE = 1  # a larger offset is that of a buffer which follows the flatbuffer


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
        self.types = [self._type(record) for record in records]
        self.unread: list[str] = []
        """The constants whose values can't be read."""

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
        quantization = self._quantization(record["quantization"], dtype, planned) if record["quantization"] else None
        name = (record["name"] or b"").decode(errors="backslashreplace")
        return TensorType(DType(dtype), Shape(dims), name=name, quantization=quantization, planned_shape=planned)

    def _quantization(self, record: Record, dtype: str | None, shape: tuple[int, ...]) -> Quantization | None:
        """A float tensor may have a range from calibration, which says nothing of its values."""
        if "int" not in (dtype or ""):
            return None
        details = record.union("details", "QuantizationDetails")
        if details and "block_size" in details.fields:
            scales, zero_points = (self._numbers_in(details[field]) for field in ("scales", "zero_points"))
            blocks = _blocks(details, shape)
        else:
            scales = record.span("scale"), "float32"
            zero_points = record.span("zero_point"), "int64"
            axis = record["quantized_dimension"] if len(shape) > 1 else 0  # a bias may have its filter's axis
            blocks = ((axis, 1),) if scales[0].length > 1 else ()
        count = scales[0].length
        if any(not 0 <= axis < len(shape) or size < 1 for axis, size in blocks):
            return None
        if not count or count != math.prod(math.ceil(shape[axis] / size) for axis, size in blocks):
            return None
        has_zero_points = zero_points[0].length in (1, count)
        return Quantization(
            bits=byte_size(dtype, 8) or 8,
            scales=LazyNumbers(count, partial(self._file.array, *scales)),
            zero_points=LazyNumbers(count, partial(self._file.array, *zero_points) if has_zero_points else int),
            blocks=blocks,
        )

    def _numbers_in(self, index: int) -> tuple[Span, str]:
        """Of another tensor. A negative index stands for none."""
        dtype = dtype_of(self._records[index]["type"]) if 0 <= index < len(self._records) else None
        if not (bits := byte_size(dtype, 8)):
            return Span(0, 0), "float32"
        data = self._data(index)
        return Span(data.start, data.length * 8 // bits), dtype or ""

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
        chunks = self._chunks(record, data, dtype, shape) if dtype and size is not None else None
        if chunks is None:
            self.unread.append(kind.name or str(index))
            return Tensor(dtype, shape, quantization=kind.quantization)
        return Tensor(dtype, shape, (Piece((0,) * len(shape), shape, chunks, data.length),), kind.quantization)

    def _chunks(
        self, record: Record, data: Span, dtype: str, shape: tuple[int, ...]
    ) -> Callable[[], Iterator[Chunk]] | None:
        nbytes = byte_size(dtype, math.prod(shape))
        if nbytes is None:
            return partial(self._file.strings, data) if dtype == "string" and data.length else None
        if sparsity := record["sparsity"]:
            levels = list(map(_level, sparsity["traversal_order"], sparsity["dim_metadata"]))
            return partial(densified, self._file, data, dtype, shape, levels, sparsity["block_map"])
        return partial(self._file.numbers, data.start, dtype, math.prod(shape)) if data.length >= nbytes else None


def _blocks(details: Record, shape: tuple[int, ...]) -> tuple[tuple[int, int], ...]:
    """Unless the file says more, each row is cut into blocks."""
    if "block_shape" in details.fields and details["block_shape"]:
        return tuple(enumerate(details["block_shape"]))
    axes = details["quantized_dimensions"] if "quantized_dimensions" in details.fields else range(len(shape))
    return tuple((axis, details["block_size"] or 1 if axis == len(shape) - 1 else 1) for axis in axes)


def _level(axis: int, record: Record) -> Level:
    segments, indices = (record.union(f"array_{part}", "SparseIndexVector") for part in ("segments", "indices"))
    if label("DimensionType", record["format"]) == "DENSE" or not (segments and indices):
        return Level(axis, record["dense_size"])
    return Level(axis, record["dense_size"], segments["values"], indices["values"], is_dense=False)
