"""What converts, and then fails in TF.js or gives other values, as found by running it there."""

from graphstat.analyses.targets.limits import Limit, is_dilated, pools_channels
from graphstat.analyses.targets.site import Site
from graphstat.ir.attrs import many, text

_POOLS = ("MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D")
_CASTS_TO = ("float16", "float32", "float64", "int8", "uint8", "int32", "int64", "bool", "complex64", "string")


def _has_channels_first(site: Site) -> bool:
    is_matrix = len(site.result().shape or ()) == 2
    return (text(site.attr("data_format")) or "").startswith("NC") and not is_matrix


def _is_strided_with_channels_first(convolution: Site) -> bool:
    return _has_channels_first(convolution) and bool(set(many(convolution.attr("strides"), int) or ()) - {1})


def has_groups(convolution: Site) -> bool:
    """A transposed convolution's filter is that of the convolution which it undoes."""
    is_transposed = convolution.op == "Conv2DBackpropInput"
    image = convolution.result().shape if is_transposed else convolution.dims("input")
    kernel = convolution.dims("filter")
    if not image or not kernel or min(len(image), len(kernel)) < 4:
        return False
    depths = image[1 if _has_channels_first(convolution) else -1], kernel[-2]
    return all(isinstance(depth, int) for depth in depths) and depths[0] != depths[1]


def _has_hard_equation(einsum: Site) -> bool:
    """The dots of an ellipsis count as a repeated axis."""
    operands = (text(einsum.attr("equation")) or "").replace(" ", "").partition("->")[0].split(",")
    return any(len(set(labels)) < len(labels) for labels in operands)


LIMITS = [
    Limit(
        ["Conv2D", "Conv2DBackpropInput"],
        has_groups,
        "unsupported-shape",
        "TF.js has no {op} with groups. It converts, and predict fails.",
    ),
    Limit(
        ["Cast"],
        lambda site: site.dtype not in _CASTS_TO,
        "unsupported-type",
        "TF.js has no Cast to this dtype. It converts, and predict fails.",
    ),
    Limit(
        [*_POOLS, "DepthwiseConv2dNative", "Conv2DBackpropInput", "Conv3D", "BiasAdd"],
        _has_channels_first,
        "unsupported-attr",
        "TF.js runs {op} as if its channels were last.",
    ),
    Limit(
        ["Conv2D"],
        _is_strided_with_channels_first,
        "changes-result",
        "TF.js misreads the strides of a Conv2D whose channels are first.",
    ),
    Limit(
        ["Conv2DBackpropInput"], is_dilated, "changes-result", "TF.js ignores the dilation of a transposed convolution."
    ),
    Limit(["MaxPool", "AvgPool"], pools_channels, "changes-result", "TF.js pools only over height and width."),
    Limit(
        ["MaxPool"],
        lambda site: site.attr("padding") == b"EXPLICIT",
        "unsupported-attr",
        "TF.js has no MaxPool with explicit padding. It converts, and predict fails.",
    ),
    Limit(
        ["Einsum"],
        _has_hard_equation,
        "unsupported-attr",
        "TF.js has no Einsum with an ellipsis or a repeated axis. It converts, and predict fails.",
    ),
    Limit(
        ["RaggedRange", "RaggedTensorToTensor"],
        lambda site: True,
        "unsupported-op",
        "TF.js can't run {op}. It converts, and predict fails.",
    ),
]
