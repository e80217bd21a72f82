"""Fourier transforms and audio."""

import math
from collections.abc import Sequence

from graphstat.ir.polynomial import Count
from graphstat.ir.sizes import Size, Sizes, at_least, not_negative, ranked, spliced, times
from graphstat.ops.formula import free
from graphstat.ops.row import Row
from graphstat.ops.rule import Context


def _transform_rank(op: str) -> int:
    """How many of the last axes it works on."""
    return {"2D": 2, "3D": 3}.get(op[-2:], 1)


def _real_transform(ctx: Context) -> Sizes:
    rank = _transform_rank(ctx.node.kind)
    shape, (*lengths, last) = at_least(ctx.shape(0), rank), ranked(ctx.as_shape(1), rank)
    if ctx.node.kind.startswith("RFFT"):  # the other half mirrors this one
        last = (last and last // 2 + 1) if isinstance(last, Count) else None
    return None if shape is None else (*shape[:-rank], *lengths, last)


def _spectrogram(ctx: Context) -> Sizes:
    samples, channels = ranked(ctx.shape(0), 2)
    window, stride = ctx.attr("window_size", int), ctx.attr("stride", int)
    frames = not_negative((samples - window) // stride + 1) if isinstance(samples, Count) else None
    return channels, frames, 2 ** (window - 1).bit_length() // 2 + 1


def _decode_wav(ctx: Context) -> list[Sizes]:
    wanted = (ctx.attr(key, int) for key in ("desired_samples", "desired_channels"))
    return [tuple(None if size == -1 else size for size in wanted), ()]


def _fft_flops(output: Sizes, lengths: Sequence[Size], *, is_real: bool) -> Size:
    """5 n log2 n for n complex numbers, and half of that for real ones."""
    length = times(*lengths)
    if output is None or not isinstance(length, int):
        return None
    return times(round((2.5 if is_real else 5) * length * math.log2(length or 1)), *output[: -len(lengths)])


def _transform_flops(ctx: Context, output: Sizes) -> Size:
    rank, is_real = _transform_rank(ctx.node.kind), "RFFT" in ctx.node.kind
    if output is None:
        return None
    return _fft_flops(output, ranked(ctx.as_shape(1), rank) if is_real else output[-rank:], is_real=is_real)


def _hlo_fft(ctx: Context) -> Sizes:
    length = ctx.integers("fft_length")[-1]
    return spliced(ctx.shape(0), -1, length // 2 + 1 if ctx.attr("fft_type", bytes) == b"RFFT" else length)


def _hlo_fft_flops(ctx: Context, output: Sizes) -> Size:
    return _fft_flops(output, ctx.integers("fft_length"), is_real=b"RFFT" in ctx.attr("fft_type", bytes))


ROWS = [
    Row("FFT IFFT FFT2D IFFT2D FFT3D IFFT3D", "x -> x", _transform_flops),
    Row("RFFT IRFFT RFFT2D IRFFT2D RFFT3D IRFFT3D", _real_transform, _transform_flops),
    Row("AudioSpectrogram", _spectrogram),
    Row("Mfcc", "[c,t,?] -> [c,t,@dct_coefficient_count]"),
    Row("DecodeWav", _decode_wav, free),
    Row("HloFft", _hlo_fft, _hlo_fft_flops),
]
