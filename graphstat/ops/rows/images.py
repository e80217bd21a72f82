"""Decoding, resizing and adjusting images, and picking boxes."""

from graphstat.ir.polynomial import Count
from graphstat.ir.sizes import Size, Sizes, least, ranked, times
from graphstat.ops.formula import free, per_output
from graphstat.ops.row import Row
from graphstat.ops.rule import Context


def _channels(ctx: Context) -> Size:
    return ctx.attr("channels", int) or None  # 0 is "as many as the file has"


def _decode_image(ctx: Context) -> Sizes:
    return None if ctx.flag("expand_animations") else (None, None, _channels(ctx))


def _decode_and_crop(ctx: Context) -> Sizes:
    return (*ranked(ctx.as_shape(1), 4)[2:], _channels(ctx))


def _selected(ctx: Context) -> list[Sizes]:
    indices = (ctx.as_size(2) if ctx.flag("pad_to_max_output_size") else None,)
    return [*[indices] * (ctx.outputs - 1), ()]


def _combined(ctx: Context) -> list[Sizes]:
    batch, _, classes = ranked(ctx.shape(1), 3)
    batch = batch if isinstance(batch, Count) else ranked(ctx.shape(0), 4)[0]
    total = least(ctx.as_size(3), times(ctx.as_size(2), classes)) if ctx.flag("pad_per_class") else ctx.as_size(3)
    return [(batch, total, 4), (batch, total), (batch, total), (batch,)]


ROWS = [
    Row("DecodeJpeg DecodePng DecodeBmp", lambda ctx: (None, None, _channels(ctx)), free),
    Row("DecodeImage", _decode_image, free),
    Row("DecodeAndCropJpeg", _decode_and_crop, free),
    Row("EncodePng", "[*b,?,?,?] -> b", free),
    Row("ResizeBilinear", "[b,?,?,c] [2] -> [b,*$1,c]", per_output(9)),
    Row("ResizeBicubic ResizeArea ScaleAndTranslate", "[b,?,?,c] [2] -> [b,*$1,c]"),
    Row("ResizeNearestNeighbor", "[b,?,?,c] [2] -> [b,*$1,c]", free),
    Row("ResizeNearestNeighborGrad", "[b,?,?,c] [2] -> [b,*$1,c]"),
    Row("ExtractGlimpse ExtractGlimpseV2", "[b,?,?,c] [2] [b,2] -> [b,*$1,c]"),
    Row("ResizeBilinearGrad ResizeBicubicGrad ScaleAndTranslateGrad", "_ x -> x"),
    Row("ImageProjectiveTransformV2 ImageProjectiveTransformV3", "[b,?,?,c] _ [2] -> [b,*$2,c]"),
    Row("CropAndResize", "[?,?,?,c] [n,4] [n] [2] -> [n,*$3,c]", per_output(9)),
    Row("CropAndResizeGradImage", "_ _ _ [4] -> $3"),
    Row("CropAndResizeGradBoxes", "_ _ x -> x"),
    Row("AdjustContrastv2 AdjustHue AdjustSaturation", "[*b,h,w,c] -> [*b,h,w,c]"),
    Row("RGBToHSV HSVToRGB", "[*x,3] -> [*x,3]"),
    Row("DrawBoundingBoxes DrawBoundingBoxesV2", "[b,h,w,c] -> [b,h,w,c]"),
    Row("NonMaxSuppressionV4 NonMaxSuppressionV5", _selected),
    Row("CombinedNonMaxSuppression", _combined),
]
