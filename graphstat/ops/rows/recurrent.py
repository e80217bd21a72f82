"""Recurrent layers that are one op."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from graphstat.ir.sizes import Size, Sizes, count, divided, merge, plus, ranked, times
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Rule

# For each unit: how many gates take a matrix product, and the elementwise steps, with the biases.
_CELLS = {b"lstm": (4, 14), b"gru": (3, 11), b"rnn_relu": (1, 3), b"rnn_tanh": (1, 3)}
_PEEPHOLE_STEPS = 6

_PerStep: TypeAlias = Callable[[Context, bytes, Size, Size], Size]
"""From a kind of cell, its inputs and its units to the work of one step of one example."""


def _lstm_cell(ctx: Context) -> Sizes:
    return ranked(ctx.shape(0), 2)[0], ranked(ctx.shape(1), 2)[1]


def _block_lstm(ctx: Context) -> Sizes:
    return (*ranked(ctx.shape(1), 3)[:2], divided(ranked(ctx.shape(-1), 1)[0], 4))


def _cudnn_rnn(ctx: Context) -> list[Sizes]:
    state = ranked(ctx.shape(1), 3)
    ways = 2 if ctx.attr("direction", bytes) == b"bidirectional" else 1
    cell = merge(state, ctx.shape(2)) if ctx.attr("rnn_mode", bytes) == b"lstm" else ()
    return [(*ranked(ctx.shape(0), 3)[:2], times(state[2], ways)), state, cell]


def _step_products(ctx: Context, mode: bytes, inputs: Size, units: Size) -> Size:
    return times(units, _CELLS[mode][0], plus(inputs, units))


def _step_flops(ctx: Context, mode: bytes, inputs: Size, units: Size) -> Size:
    elementwise = _CELLS[mode][1] + _PEEPHOLE_STEPS * ctx.flag("use_peephole")
    return plus(times(2, _step_products(ctx, mode, inputs, units)), times(units, elementwise))


def _block_steps(step: _PerStep, ctx: Context, output: Sizes) -> Size:
    inputs = ctx.shape(ctx.named("x")[0])
    if not output or not inputs:
        return None
    return times(count(output[:-1]), step(ctx, b"gru" if "GRU" in ctx.node.kind else b"lstm", inputs[-1], output[-1]))


def _cudnn_steps(step: _PerStep, ctx: Context, output: Sizes) -> Size:
    """Each layer after the first takes the outputs of both directions."""
    mode, ways = ctx.attr("rnn_mode", bytes), 2 if ctx.attr("direction", bytes) == b"bidirectional" else 1
    if mode not in _CELLS or ctx.attr("num_proj", int, 0):
        return None
    *examples, inputs = ranked(ctx.shape(0), 3)
    state = ranked(ctx.shape(1), 3)
    layers, units = divided(state[0 if ctx.attr("time_major", bool, True) else 1], ways), state[2]
    first = step(ctx, mode, 0 if ctx.attr("input_mode", bytes) == b"skip_input" else inputs, units)
    others = times(plus(layers, -1), step(ctx, mode, times(ways, units), units))
    return times(2 if "Backprop" in ctx.node.kind else 1, *examples, ways, plus(first, others))


def _row(kinds: str, shape: Rule | str, steps: Callable[[_PerStep, Context, Sizes], Size]) -> Row:
    return Row(kinds, shape, partial(steps, _step_flops), multiply_adds=partial(steps, _step_products))


ROWS = [
    _row("LSTMBlockCell GRUBlockCell", _lstm_cell, _block_steps),
    _row("BlockLSTM BlockLSTMV2", _block_lstm, _block_steps),
    _row("CudnnRNN CudnnRNNV2 CudnnRNNV3", _cudnn_rnn, _cudnn_steps),
    _row("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3", "x h c p -> x h c p", _cudnn_steps),
    Row(
        "BlockLSTMGrad BlockLSTMGradV2",
        "_ [t,b,i] [b,u] [b,u] [m,g] [u] [u] [u] [g] -> [t,b,i] [b,u] [b,u] [m,g] [u] [u] [u] [g]",
        has_uncounted_products=True,
    ),
]
