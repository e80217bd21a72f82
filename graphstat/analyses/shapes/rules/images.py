"""Decoding, resizing and adjusting images, and picking boxes."""

from graphstat.analyses.shapes.rule import Context, table
from graphstat.analyses.shapes.sizes import Size, Sizes, least, ranked, times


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
    batch = batch if isinstance(batch, int) else ranked(ctx.shape(0), 4)[0]
    total = least(ctx.as_size(3), times(ctx.as_size(2), classes)) if ctx.flag("pad_per_class") else ctx.as_size(3)
    return [(batch, total, 4), (batch, total), (batch, total), (batch,)]


RULES = table(
    ("DecodeJpeg DecodePng DecodeBmp", lambda ctx: (None, None, _channels(ctx))),
    ("DecodeImage", _decode_image),
    ("DecodeAndCropJpeg", _decode_and_crop),
    ("EncodePng", "[*b,?,?,?] -> b"),
    ("ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor ScaleAndTranslate", "[b,?,?,c] [2] -> [b,*$1,c]"),
    ("ResizeNearestNeighborGrad", "[b,?,?,c] [2] -> [b,*$1,c]"),
    ("ExtractGlimpse ExtractGlimpseV2", "[b,?,?,c] [2] [b,2] -> [b,*$1,c]"),
    ("ResizeBilinearGrad ResizeBicubicGrad ScaleAndTranslateGrad", "_ x -> x"),
    ("ImageProjectiveTransformV2 ImageProjectiveTransformV3", "[b,?,?,c] _ [2] -> [b,*$2,c]"),
    ("CropAndResize", "[?,?,?,c] [n,4] [n] [2] -> [n,*$3,c]"),
    ("CropAndResizeGradImage", "_ _ _ [4] -> $3"),
    ("CropAndResizeGradBoxes", "_ _ x -> x"),
    ("AdjustContrastv2 AdjustHue AdjustSaturation", "[*b,h,w,c] -> [*b,h,w,c]"),
    ("RGBToHSV HSVToRGB", "[*x,3] -> [*x,3]"),
    ("DrawBoundingBoxes DrawBoundingBoxesV2", "[b,h,w,c] -> [b,h,w,c]"),
    ("NonMaxSuppressionV4 NonMaxSuppressionV5", _selected),
    ("CombinedNonMaxSuppression", _combined),
)
