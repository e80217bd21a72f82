"""The attrs of StableHLO and MHLO, however they are spelled, as flat integers under XLA's own keys."""

import re
from collections.abc import Iterator, Sequence

from graphstat.ir.attrs import Attrs, AttrValue, many, text
from graphstat.ir.shape import MAX_RANK
from graphstat.ir.tensor import Tensor

_NUMBER = re.compile(r"-?\d{1,19}")
_LIST = re.compile(r"\[(.*?)\]")
_FIELD = re.compile(r"\b(\w++) = (?:(\[[-\d\[\], ]++)|(-?\d{1,19}))")
_FFT_TYPE = re.compile(r"\bI?R?FFT\b")
_COMMON_KEYS = {
    "dim": ["dimension"],
    "axis": ["dimension"],
    "dims": ["broadcast_dimensions", "permutation"],
    "sizes": ["broadcast_sizes"],
    "length": ["fft_length"],
    "low": ["edge_padding_low"],
    "high": ["edge_padding_high"],
    "interior": ["interior_padding"],
    "stride": ["window_strides"],
    "pad": ["padding"],
    "lhs_dilate": ["lhs_dilation"],
    "rhs_dilate": ["rhs_dilation"],
    "lhs_batching_dimensions": ["lhs_batch_dimensions"],
    "rhs_batching_dimensions": ["rhs_batch_dimensions"],
}
# Each operand of a convolution: the labels, and the names, of the two axes that come before its spatial ones.
_CONVOLUTION_AXES = {
    "input": {"b": "batch", "f": "feature"},
    "kernel": {"o": "output_feature", "i": "input_feature"},
    "output": {"b": "batch", "f": "feature"},
}


def in_common_form(attrs: Attrs) -> Attrs:
    """Each field of the dimension numbers, or of the window, becomes an attr."""
    common: dict[str, AttrValue] = {}
    for written_key, value in _integer_attrs(attrs):
        common |= dict.fromkeys(_COMMON_KEYS.get(written_key, [written_key]), value)
    if fft_type := _FFT_TYPE.search(text(attrs.get("fft_type") or attrs.get("type")) or ""):
        common["fft_type"] = fft_type[0].encode()
    return common


def _integer_attrs(attrs: Attrs) -> Iterator[tuple[str, AttrValue]]:
    for key, value in attrs.items():
        written = text(value) or ""
        if key in ("batching_dims", "contracting_dims"):  # as in `[1] x [0]`
            for side, axes in zip(("lhs", "rhs"), written.split("x"), strict=False):
                yield f"{side}_{key.removesuffix('dims')}dimensions", _numbers_in(axes)
        elif "]x[" in written:
            yield from labelled_axes([labels.split(", ") for labels in _LIST.findall(written)])
        elif key.endswith(("_numbers", "window")):
            for name, listed, single in _FIELD.findall(written):
                yield name, int(single) if single else _numbers_in(listed)
        elif isinstance(value, Tensor) and value.dtype in ("int32", "int64"):  # as MHLO writes a list
            yield key, many(tuple(value.values(2 * MAX_RANK) or ()), int)  # type: ignore[arg-type]
        elif key == "index" and isinstance(value, tuple):  # as in `%pair[1]`
            yield key, next(iter(value), None)
        elif written.startswith("["):
            yield key, _numbers_in(written)
        elif key in _COMMON_KEYS:
            yield key, value


def _numbers_in(written: str) -> tuple[int, ...]:
    return tuple(map(int, _NUMBER.findall(written)))


def labelled_axes(operands: Sequence[Sequence[str]]) -> Iterator[tuple[str, AttrValue]]:
    """Of a convolution, from the labels of each tensor's axes, as in `b01f`, `01io` and `b01f`."""
    for (tensor, names), labels in zip(_CONVOLUTION_AXES.items(), operands, strict=False):
        axes = {label: axis for axis, label in enumerate(labels)}
        yield f"{tensor}_spatial_dimensions", tuple(axes[label] for label in sorted(axes) if label.isdigit())
        yield from ((f"{tensor}_{name}_dimension", axes.get(label)) for label, name in names.items())
