"""Fourier transforms and audio."""

from graphstat.analyses.shapes.rule import Context, table
from graphstat.analyses.shapes.sizes import Sizes, at_least, ranked


def transform_rank(op: str) -> int:
    """How many of the last axes it works on."""
    return {"2D": 2, "3D": 3}.get(op[-2:], 1)


def _real_transform(ctx: Context) -> Sizes:
    rank = transform_rank(ctx.node.op)
    shape, (*lengths, last) = at_least(ctx.shape(0), rank), ranked(ctx.as_shape(1), rank)
    if ctx.node.op.startswith("RFFT"):  # the other half mirrors this one
        last = (last and last // 2 + 1) if isinstance(last, int) else None
    return None if shape is None else (*shape[:-rank], *lengths, last)


def _spectrogram(ctx: Context) -> Sizes:
    samples, channels = ranked(ctx.shape(0), 2)
    window, stride = ctx.attr("window_size", int), ctx.attr("stride", int)
    frames = max((samples - window) // stride + 1, 0) if isinstance(samples, int) else None
    return channels, frames, 2 ** (window - 1).bit_length() // 2 + 1


def _decode_wav(ctx: Context) -> list[Sizes]:
    wanted = (ctx.attr(key, int) for key in ("desired_samples", "desired_channels"))
    return [tuple(None if size == -1 else size for size in wanted), ()]


RULES = table(
    ("FFT IFFT FFT2D IFFT2D FFT3D IFFT3D", "x -> x"),
    ("RFFT IRFFT RFFT2D IRFFT2D RFFT3D IRFFT3D", _real_transform),
    ("AudioSpectrogram", _spectrogram),
    ("Mfcc", "[c,t,?] -> [c,t,@dct_coefficient_count]"),
    ("DecodeWav", _decode_wav),
)
