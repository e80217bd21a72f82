"""The forms of its ops that tf2onnx refuses, as found by running it."""

from collections.abc import Collection

from graphstat.analyses.targets.converters import varying
from graphstat.analyses.targets.dependence import Nesting, Source
from graphstat.analyses.targets.limits import Limit
from graphstat.analyses.targets.site import Site
from graphstat.ops.facts import Value
from graphstat.ops.families import WHILES

_FFTS = ("RFFT", "RFFT2D")
_FAKE_QUANTIZERS = ("FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars")
_QUANTIZERS = [f"QuantizeAndDequantizeV{version}" for version in (2, 3, 4)]
_UNSORTED_SEGMENTS = [f"UnsortedSegment{name}" for name in ("Sum", "Prod", "Min", "Max")]
_CONVOLUTIONS = ("Conv2D", "Conv3D", "DepthwiseConv2dNative", "Conv2DBackpropInput", "Conv3DBackpropInputV2")


def _needs_vectors(ops: Collection[str], operand: str, message: str) -> Limit:
    def has_another_rank(site: Site) -> bool:
        return any(len(site.inputs[slot].shape or ()) != 1 for slot in site.slots(operand))

    return Limit(ops, has_another_rank, "unsupported-shape", message)


def _is_filled_outside_a_loop(stack: Site) -> bool:
    loop = stack.origin(0)
    if not loop or loop.op not in WHILES:
        return True
    entering = map(loop.origin, range(len(loop.inputs)))
    return any(own and own.op == "TensorListSetItem" for own in entering)


def _is_read_by_no_loop(new_list: Site) -> bool:
    return all(consumer.op.startswith("TensorList") for consumer in new_list.consumers())


def _is_returned(site: Site) -> bool:
    return any(Site(site.trace, output[0]).behind_identities() == site for output in site.flow.returns if output)


def _has_variable_filter_in_branch(convolution: Site) -> bool:
    return Nesting.BRANCH in convolution.trace.nesting and Source.VARIABLE in convolution.source("filter")


def follows_an_fft(magnitude: Site) -> bool:
    producer = magnitude.producer(0)
    return producer is not None and producer.op in _FFTS


def _has_open_signal(fft: Site) -> bool:
    dims, signal_axes = fft.dims("input"), 2 if fft.op == "RFFT2D" else 1
    if dims is None:
        return True
    return None in (dims[1:] if len(dims) == signal_axes + 1 else dims)


def _has_boxes_for_each_class(suppression: Site) -> bool:
    return (suppression.dims("boxes") or ())[2:3] not in ((1,), ())


def _sigma(suppression: Site) -> Value:
    (sigma, *_) = suppression.fact("soft_nms_sigma").values or [None]
    return sigma


def _refuses_sigma(suppression: Site) -> bool:
    """It cuts the sigma to a whole number before it compares that with 0."""
    sigma = _sigma(suppression)
    return bool(varying(suppression, "soft_nms_sigma")) or (isinstance(sigma, float) and abs(sigma) >= 1)


def _drops_sigma(suppression: Site) -> bool:
    return _sigma(suppression) != 0 and not _refuses_sigma(suppression)


def _has_unusable_range(quantizer: Site) -> bool:
    if not quantizer.attr("range_given"):
        return False
    if quantizer.dtype != "float32" or varying(quantizer, "input_min") or varying(quantizer, "input_max"):
        return True
    ranges = zip(quantizer.fact("input_min").values or (), quantizer.fact("input_max").values or (), strict=False)
    return any(high == 0 and (low == 0 or not quantizer.attr("signed_input")) for low, high in ranges)


def _has_other_bits(quantizer: Site) -> bool:
    (bits, *_) = quantizer.fact("num_bits").values or [quantizer.attr("num_bits")]
    return bits not in (8, None)


def _has_adjoint_of_no_float(product: Site) -> bool:
    is_adjoint = product.attr("adj_x") or product.attr("adj_y")
    return bool(is_adjoint) and product.dtype not in ("bfloat16", "float16", "float32", "float64")


LIMITS = [
    Limit(["NonMaxSuppressionV5"], _refuses_sigma, "unsupported-attr", "tf2onnx has no soft suppression."),
    Limit(
        ["NonMaxSuppressionV5"],
        _drops_sigma,
        "changes-result",
        "tf2onnx drops soft_nms_sigma without a word, so other boxes and scores come out.",
    ),
    Limit(
        _QUANTIZERS,
        _has_unusable_range,
        "unsupported-attr",
        "tf2onnx takes a given range for {op} only if it is constant, of float32, and not empty.",
    ),
    Limit(_QUANTIZERS, _has_other_bits, "changes-result", "tf2onnx makes every {op} one of 8 bits."),
    Limit(
        ["BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"],
        _has_adjoint_of_no_float,
        "unsupported-attr",
        "tf2onnx transposes an operand of {op} only if it is of floats.",
    ),
    Limit(  # ONNX has no complex numbers
        _FFTS,
        lambda site: any(consumer.op != "ComplexAbs" for consumer in site.consumers()),
        "unsupported-op",
        "tf2onnx takes {op} only right before tf.abs.",
    ),
    Limit(
        _FFTS,
        _has_open_signal,
        "unsupported-shape",
        "tf2onnx needs a fixed shape for the input of {op}. Only the batch of a list of signals may be open.",
    ),
    Limit(
        ["ComplexAbs"],
        lambda site: not follows_an_fft(site),
        "unsupported-op",
        "tf2onnx takes ComplexAbs only right after an RFFT.",
    ),
    Limit(
        ["LookupTableFindV2"],
        lambda site: site.input_dtypes[1:] != ["string", "int64"],
        "unsupported-type",
        "tf2onnx takes only tables from string to int64.",
    ),
    Limit(
        ["LookupTableFindV2"],
        lambda site: bool(site.trace.nesting),
        "unsupported-op",
        "tf2onnx finds no table from inside a conditional or a loop.",
    ),
    Limit(
        ["TensorListStack"],
        _is_filled_outside_a_loop,
        "unsupported-op",
        "tf2onnx takes a TensorList only where one loop fills all of it.",
    ),
    Limit(
        ["TensorListFromTensor"],
        _is_read_by_no_loop,
        "unsupported-op",
        "tf2onnx takes a TensorList only where a loop reads it.",
    ),
    Limit(
        ["StringToNumber", "AsString"],
        _is_returned,
        "unsupported-op",
        "tf2onnx fails where a branch returns the result of {op}.",
    ),
    Limit(
        _CONVOLUTIONS,
        _has_variable_filter_in_branch,
        "unsupported-op",
        "tf2onnx loses the shape of a convolution's variable inside a conditional.",
    ),
    _needs_vectors(_UNSORTED_SEGMENTS, "segment_ids", "tf2onnx needs 1-D segment ids."),
    _needs_vectors(["DynamicPartition"], "partitions", "tf2onnx needs 1-D partitions."),
    _needs_vectors(["DynamicStitch"], "indices", "tf2onnx needs 1-D indices for {op}."),
    Limit(
        ["DenseBincount"],
        lambda site: 0 not in (site.dims("weights") or ()),
        "unsupported-op",
        "tf2onnx has no {op} with weights.",
    ),
    Limit(
        _FAKE_QUANTIZERS,
        lambda site: site.attr("num_bits") != 8,
        "unsupported-attr",
        "tf2onnx has {op} only for 8 bits.",
    ),
    Limit(
        ["FakeQuantWithMinMaxVars"],
        lambda site: bool(site.attr("narrow_range") or varying(site, "min") or varying(site, "max")),
        "unsupported-attr",
        "tf2onnx has {op} only with a constant range that isn't narrow.",
    ),
    Limit(
        ["CombinedNonMaxSuppression"],
        _has_boxes_for_each_class,
        "unsupported-shape",
        "tf2onnx has {op} only for boxes that all classes share.",
    ),
]
