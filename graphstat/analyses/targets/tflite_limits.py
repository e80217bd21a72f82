"""The forms of builtin ops that TFLite's converter refuses, as found by running it."""

from graphstat.analyses.targets import tflite_einsum
from graphstat.analyses.targets.converters import varying
from graphstat.analyses.targets.dependence import Nesting
from graphstat.analyses.targets.limits import Limit, is_dilated, pools_channels
from graphstat.analyses.targets.site import Site
from graphstat.ir.attrs import dtype_name, one
from graphstat.ir.sizes import known
from graphstat.ops.facts import Fact, InputChange, ListData
from graphstat.ops.families import WHILES

_NEW_LISTS = ("TensorListReserve", "EmptyTensorList")
_PLAIN_DIAGONAL = {"k": 0, "num_rows": -1, "num_cols": -1, "padding_value": 0}


def _has_open_elements(new_list: Site) -> bool:
    """A TensorList becomes one tensor. Where the shape of its elements is left open, the loop that fills it says."""
    if varying(new_list, "element_shape"):
        return False
    handles = [new_list.result()]
    for consumer, slot in new_list.flow.consumers[new_list.number]:
        op = new_list.flow.nodes[consumer].op
        handles.append(new_list.trace.shapes.fact((consumer, slot if op in WHILES else 0)))
    return not any(map(_has_fixed_elements, handles))


def _has_fixed_elements(handle: Fact) -> bool:
    """An export with the shapes that the user gave would declare them too."""
    items = handle.contents
    if not isinstance(items, ListData):
        return False
    goes_by_items = items.declared is None or handle.input_change != InputChange.NONE
    return known(items.declared) is not None or (goes_by_items and known(items.written) is not None)


def _adds_axis_to_open_shape(index: Site) -> bool:
    """An index that spans every axis gets a Reshape for its new ones, and that can leave only one size open."""
    new_axes = (one(index.attr("new_axis_mask"), int) or 0).bit_count()
    dims, (length, *_) = index.dims("input"), index.dims("begin") or [None]
    if not new_axes or length == new_axes:
        return False
    if dims is None or length is None:
        return True
    spans_every_axis = bool(index.attr("ellipsis_mask")) or length - new_axes >= len(dims)
    return spans_every_axis and dims.count(None) > 1


def _is_no_plain_diagonal(site: Site) -> bool:
    return any(site.fact(key).values != (plain,) for key, plain in _PLAIN_DIAGONAL.items() if site.slots(key))


def _broadcasts(site: Site) -> bool:
    return len({len(fact.shape) for fact in site.inputs if fact.shape is not None}) > 1


def _follows_no_cast(fft: Site) -> bool:
    producer = fft.producer(0)
    return not producer or producer.op != "Cast"


def _is_fully_connected_of_int8(product: Site) -> bool:
    """The converter makes a fully_connected of such a product, and has that op for no plain integers."""
    dims = product.dims("y") or ()
    if product.input_dtypes[1:] != ["int8"] or len(dims) != 2:
        return False
    transposes_more = product.attr("adj_x") or product.attr("adj_y") or _swaps_last_axes(product.origin(0))
    is_transposed = _swaps_last_axes(product.origin(1)) and None not in dims and not transposes_more
    return is_transposed or not varying(product, "y")


def _swaps_last_axes(site: Site | None) -> bool:
    order = site.fact("perm").values if site and site.op == "Transpose" else None
    return order is not None and order == (*range(len(order) - 2), len(order) - 1, len(order) - 2)


LIMITS = [
    Limit(["FFT"], _follows_no_cast, "unsupported-op", "FFT converts only right after a Cast from real numbers."),
    Limit(
        ["BatchMatMulV3"],
        _is_fully_connected_of_int8,
        "unsupported-type",
        "TFLite multiplies by no int8 matrix that is a weight or a transpose.",
    ),
    *tflite_einsum.LIMITS,
    Limit(
        _NEW_LISTS, _has_open_elements, "unsupported-shape", "TFLite needs a fixed shape for a TensorList's elements."
    ),
    Limit(
        _NEW_LISTS,
        lambda site: dtype_name(site.attr("element_dtype")) == "string",
        "unsupported-type",
        "TFLite has no TensorList of strings.",
    ),
    Limit(
        ["TensorListSetItem"],
        lambda site: site.attr("resize_if_index_out_of_bounds") is True,
        "unsupported-attr",
        "TFLite has no TensorList that grows when it is written to.",
    ),
    Limit(
        ["TensorListGetItem"],
        lambda site: Nesting.BRANCH in site.trace.nesting,
        "unsupported-op",
        "TFLite reads no TensorList inside a conditional.",
    ),
    Limit(
        ["StridedSlice"],
        _adds_axis_to_open_shape,
        "unsupported-shape",
        "TFLite can't add this axis by indexing, as the tensor has more than one unknown size.",
    ),
    Limit(
        ["LookupTableFindV2"],
        lambda site: set(site.input_dtypes[1:]) != {"string", "int64"},
        "unsupported-type",
        "TFLite has only tables between string and int64.",
    ),
    Limit(
        ["LookupTableFindV2"],
        lambda site: bool(site.trace.nesting),
        "unsupported-op",
        "TFLite has no lookup inside a conditional or a loop.",
    ),
    Limit(["MaxPool", "AvgPool"], pools_channels, "unsupported-attr", "TFLite pools only over height and width."),
    Limit(["Conv2DBackpropInput"], is_dilated, "unsupported-attr", "TFLite has no dilated transposed convolution."),
    Limit(
        ["MatrixDiagV3", "MatrixSetDiagV2", "MatrixSetDiagV3"],
        _is_no_plain_diagonal,
        "unsupported-attr",
        "TFLite has {op} only for the main diagonal, with no size or padding given.",
    ),
    Limit(["Atan2"], _broadcasts, "unsupported-shape", "TFLite's Atan2 doesn't broadcast."),
]
