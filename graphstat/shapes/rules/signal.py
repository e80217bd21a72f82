"""Fourier transforms and audio."""

from graphstat.shapes.patterns import table
from graphstat.shapes.site import Site
from graphstat.shapes.sizes import Sizes, at_least, ranked


def transform_rank(op: str) -> int:
    """How many of the last axes it works on."""
    return {"2D": 2, "3D": 3}.get(op[-2:], 1)


def _real_transform(site: Site) -> Sizes:
    rank = transform_rank(site.node.op)
    shape, (*lengths, last) = at_least(site.shape(0), rank), ranked(site.as_shape(1), rank)
    if site.node.op.startswith("RFFT"):  # the other half mirrors this one
        last = (last and last // 2 + 1) if isinstance(last, int) else None
    return None if shape is None else (*shape[:-rank], *lengths, last)


def _spectrogram(site: Site) -> Sizes:
    samples, channels = ranked(site.shape(0), 2)
    window, stride = site.attr("window_size", int), site.attr("stride", int)
    frames = max((samples - window) // stride + 1, 0) if isinstance(samples, int) else None
    return channels, frames, 2 ** (window - 1).bit_length() // 2 + 1


def _decode_wav(site: Site) -> list[Sizes]:
    wanted = (site.attr(key, int) for key in ("desired_samples", "desired_channels"))
    return [tuple(None if size == -1 else size for size in wanted), ()]


RULES = table(
    ("FFT IFFT FFT2D IFFT2D FFT3D IFFT3D", "x -> x"),
    ("RFFT IRFFT RFFT2D IRFFT2D RFFT3D IRFFT3D", _real_transform),
    ("AudioSpectrogram", _spectrogram),
    ("Mfcc", "[c,t,?] -> [c,t,@dct_coefficient_count]"),
    ("DecodeWav", _decode_wav),
)
