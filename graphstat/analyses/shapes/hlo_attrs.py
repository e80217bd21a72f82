"""The attrs of StableHLO and MHLO, whichever way they are spelled: the generic form's key comes first."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graphstat.analyses.shapes.rule import Malformed
from graphstat.ir.attrs import Attrs, AttrValue, many, text
from graphstat.ir.shape import MAX_RANK
from graphstat.ir.tensor import Tensor

_NUMBER = re.compile(r"-?\d{1,19}")
_LIST = re.compile(r"\[(.*?)\]")


class ConvolutionAxes(NamedTuple):
    """Each has two named axes, then the spatial ones."""

    input: Sequence[int]
    """Batch and feature."""
    kernel: Sequence[int]
    """Output feature and input feature."""
    output: Sequence[int]


class DotAxes(NamedTuple):
    left_batch: Sequence[int]
    right_batch: Sequence[int]
    left_contracted: Sequence[int]
    right_contracted: Sequence[int]


def integers(attrs: Attrs, *keys: str, otherwise: Sequence[int] | None = None) -> Sequence[int]:
    """Flat. A key names an attr, or a field of the dimension numbers or the window."""
    for key in keys:
        found = _as_integers(attrs[key]) if key in attrs else _field(attrs, key)
        if found is not None:
            return found
    if otherwise is None:
        raise Malformed(f"its attr {keys[0]} is missing")
    return otherwise


def _as_integers(value: AttrValue) -> Sequence[int] | None:
    if isinstance(value, Tensor):  # as MHLO writes a list
        values = value.values(2 * MAX_RANK)
        return None if values is None else many(tuple(values), int)  # type: ignore[arg-type]
    if isinstance(value, bytes):
        return _numbers_in(text(value) or "")
    return [value] if isinstance(value, int) else many(value, int)


def _numbers_in(written: str) -> list[int]:
    return list(map(int, _NUMBER.findall(written)))


def _field(attrs: Attrs, name: str) -> Sequence[int] | None:
    structures = " ".join(text(value) or "" for key, value in attrs.items() if key.endswith(("_numbers", "window")))
    found = re.search(rf"\b{name} = ([-\d\[\], ]++)", structures)
    return _numbers_in(found[1]) if found else None


def dot_axes(attrs: Attrs) -> DotAxes:
    if "contracting_dims" in attrs:  # as in `[1] x [0]`
        pairs = [(text(attrs.get(key)) or "").partition("x")[::2] for key in ("batching_dims", "contracting_dims")]
        return DotAxes(*(_numbers_in(side) for pair in pairs for side in pair))
    if "dot_dimension_numbers" not in attrs:
        raise Malformed("its attr dot_dimension_numbers is missing")
    keys = [f"{side}_{kind}_dimensions" for kind in ("batching", "contracting") for side in ("lhs", "rhs")]
    return DotAxes(*(integers(attrs, key, otherwise=()) for key in keys))


def convolution_axes(attrs: Attrs) -> ConvolutionAxes:
    """From labels, as in `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`, or from a field for each axis."""
    written = text(attrs.get("dimension_numbers") or attrs.get("dim_numbers"))
    if written is None:
        raise Malformed("its attr dimension_numbers is missing")
    if "]x[" in written:
        on_input, on_kernel, on_output = map(_labelled_axes, _LIST.findall(written), ("bf", "oi", "bf"))
        return ConvolutionAxes(on_input, on_kernel, on_output)

    def fields(tensor: str, *named: str) -> list[int]:
        axes = [integers(attrs, f"{tensor}_{name}_dimension", otherwise=[0])[0] for name in named]
        return [*axes, *integers(attrs, f"{tensor}_spatial_dimensions", otherwise=())]

    kernel = fields("kernel", "output_feature", "input_feature")
    return ConvolutionAxes(fields("input", "batch", "feature"), kernel, fields("output", "batch", "feature"))


def _labelled_axes(written: str, named: str) -> list[int]:
    labels = written.split(", ")
    return [labels.index(str(label)) for label in (*named, *range(len(labels) - 2))]


def dilations(attrs: Attrs, side: str, count: int) -> Sequence[int]:
    """Of a convolution's `lhs` or `rhs`."""
    return integers(attrs, f"{side}_dilation", f"{side}_dilate", otherwise=()) or [1] * count


def fft_type(attrs: Attrs) -> str:
    found = re.search(r"\bI?R?FFT\b", text(attrs.get("fft_type") or attrs.get("type")) or "")
    if found is None:
        raise Malformed("its attr fft_type is missing")
    return found[0]
