"""Decoding, resizing and adjusting images, and picking boxes."""

from graphstat.shapes.patterns import table
from graphstat.shapes.site import Site
from graphstat.shapes.sizes import Size, Sizes, least, ranked, times


def _channels(site: Site) -> Size:
    return site.attr("channels", int) or None  # 0 is "as many as the file has"


def _decode_image(site: Site) -> Sizes:
    return None if site.flag("expand_animations") else (None, None, _channels(site))


def _decode_and_crop(site: Site) -> Sizes:
    return (*ranked(site.as_shape(1), 4)[2:], _channels(site))


def _selected(site: Site) -> list[Sizes]:
    indices = (site.as_size(2) if site.flag("pad_to_max_output_size") else None,)
    return [*[indices] * (site.outputs - 1), ()]


def _combined(site: Site) -> list[Sizes]:
    batch, _, classes = ranked(site.shape(1), 3)
    batch = batch if isinstance(batch, int) else ranked(site.shape(0), 4)[0]
    total = least(site.as_size(3), times(site.as_size(2), classes)) if site.flag("pad_per_class") else site.as_size(3)
    return [(batch, total, 4), (batch, total), (batch, total), (batch,)]


RULES = table(
    ("DecodeJpeg DecodePng DecodeBmp", lambda site: (None, None, _channels(site))),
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
