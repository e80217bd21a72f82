"""The FLOPs of recurrent layers that are one op."""

from graphstat.analyses.shapes.rule import Context
from graphstat.analyses.shapes.sizes import Size, Sizes, count, divided, plus, ranked, times

# For each unit: how many gates take a matrix product, and the elementwise steps, with the biases.
_CELLS = {b"lstm": (4, 14), b"gru": (3, 11), b"rnn_relu": (1, 3), b"rnn_tanh": (1, 3)}
_PEEPHOLE_STEPS = 6


def _step(mode: bytes, inputs: Size, units: Size) -> Size:
    """One step of one example."""
    gates, elementwise = _CELLS[mode]
    return times(units, plus(times(2, gates, plus(inputs, units)), elementwise))


def block_cell(ctx: Context, output: Sizes) -> Size:
    inputs = ctx.shape(ctx.named("x")[0])
    if not output or not inputs:
        return None
    step = _step(b"gru" if "GRU" in ctx.node.op else b"lstm", inputs[-1], output[-1])
    return plus(times(count(output[:-1]), step), times(_PEEPHOLE_STEPS * ctx.flag("use_peephole"), count(output)))


def cudnn_rnn(ctx: Context, output: Sizes) -> Size:
    """Each layer after the first takes the outputs of both directions."""
    mode, ways = ctx.attr("rnn_mode", bytes), 2 if ctx.attr("direction", bytes) == b"bidirectional" else 1
    if mode not in _CELLS or ctx.attr("num_proj", int, 0):
        return None
    *examples, inputs = ranked(ctx.shape(0), 3)
    state = ranked(ctx.shape(1), 3)
    layers, units = divided(state[0 if ctx.attr("time_major", bool, True) else 1], ways), state[2]
    first = _step(mode, 0 if ctx.attr("input_mode", bytes) == b"skip_input" else inputs, units)
    others = times(plus(layers, -1), _step(mode, times(ways, units), units))
    return times(2 if "Backprop" in ctx.node.op else 1, *examples, ways, plus(first, others))
