"""Ops that make a tensor from attrs, from a shape or from chance."""

import math

from graphstat.ir.polynomial import Polynomial
from graphstat.ir.sizes import Contradiction, Sizes, concat, exact, inserted, minus, ranked
from graphstat.ir.tensor import Tensor
from graphstat.ops.aliasing import HELD_ELSEWHERE
from graphstat.ops.facts import MAX_VALUES, Fact, is_ordinary, whole_number
from graphstat.ops.families import CONSTANTS, DEQUEUES, INPUTS
from graphstat.ops.formula import free
from graphstat.ops.row import Row
from graphstat.ops.rule import Context

_MAX_FLOATS = 4  # a scale or a limit; more would be weights, which stay in the file
_MOST_VALUES = {
    "int32": MAX_VALUES,
    "int64": MAX_VALUES,
    "bool": MAX_VALUES,
    "float32": _MAX_FLOATS,
    "float64": _MAX_FLOATS,
}


def _constant(ctx: Context) -> Fact:
    tensor = ctx.attr("value", Tensor)
    dtype, size = tensor.dtype or "", tensor.size
    most = _MOST_VALUES.get(dtype, -1)
    values = tensor.values(most) if size is not None and size <= most else None
    if values is None:
        return Fact(tensor.shape)
    return Fact(tensor.shape, tuple(v if isinstance(v, int | float) and is_ordinary(v) else None for v in values))


def _range(ctx: Context) -> Sizes:
    start, limit, step = ((fact.values or (None,))[0] for fact in ctx.inputs)
    if (start, step) == (0, 1) and isinstance(limit, str):
        return (limit,)
    if Polynomial in (type(start), type(limit)) and isinstance(stride := whole_number(step), int) and stride:
        span = exact(minus(whole_number(limit), whole_number(start)))
        return (None if span is None else -(-span // stride),)
    if not (isinstance(start, int | float) and isinstance(limit, int | float) and isinstance(step, int | float)):
        return (None,)
    if step == 0 or (limit - start) * step < 0:
        raise Contradiction(f"steps of {step} don't lead from {start} to {limit}")
    if isinstance(start, int) and isinstance(limit, int) and isinstance(step, int):
        return (-((start - limit) // step),)
    steps = (limit - start) / step
    # Close to a whole number, the answer hangs on how the device rounds.
    return (math.ceil(steps) if steps == round(steps) or abs(steps - round(steps)) > 1e-6 * steps else None,)


def _one_hot(ctx: Context) -> Sizes:
    return inserted(ctx.shape(0), ctx.attr("axis", int), ctx.as_size(1))


def _sampler(ctx: Context) -> list[Sizes]:
    sampled = (ctx.attr("num_sampled", int),)
    return [sampled, (ranked(ctx.shape(0), 2)[0], ctx.attr("num_true", int)), sampled]


_SAMPLERS = ("Uniform", "LogUniform", "LearnedUnigram", "ThreadUnsafeUnigram", "FixedUnigram", "All")

ROWS = [
    Row(CONSTANTS, _constant, free, HELD_ELSEWHERE),
    Row(INPUTS - DEQUEUES - {"InfeedDequeueTuple"}, None, free, HELD_ELSEWHERE),
    Row("FakeParam ImmutableConst _ParallelConcatStart ParallelConcat OutfeedDequeue", "-> @shape", free),
    Row("InfeedDequeueTuple", lambda ctx: ctx.attr_shapes("shapes"), free, HELD_ELSEWHERE),
    Row("OutfeedDequeueTuple", lambda ctx: ctx.attr_shapes("shapes"), free),
    Row("Fill Empty", "_ -> $0", free),
    Row("Range", _range, free),
    Row("LinSpace", "_ _ _ -> [$2]"),
    Row("OneHot", _one_hot, free),
    Row("RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal ParameterizedTruncatedNormal", "_ -> $0"),
    Row("StatelessRandomUniform StatelessRandomUniformInt", "_ -> $0"),
    Row("StatelessRandomUniformFullInt StatelessRandomNormal", "_ -> $0"),
    Row("StatelessRandomUniformV2 StatelessRandomUniformIntV2 StatelessRandomUniformFullIntV2", "_ -> $0"),
    Row("StatelessRandomNormalV2 StatelessTruncatedNormal", "_ -> $0"),
    Row("StatelessTruncatedNormalV2 StatelessRandomBinomial", "_ -> $0"),
    Row("StatelessRandomPoisson StatelessRandomGammaV2 StatelessRandomGammaV3 NonDeterministicInts", "_ -> $0"),
    Row("StatelessParameterizedTruncatedNormal", "_ -> $0"),
    Row("StatefulUniform StatefulUniformInt StatefulUniformFullInt StatefulStandardNormalV2", "_ -> $2"),
    Row("StatefulTruncatedNormal StatefulRandomBinomial", "_ -> $2"),
    Row("RandomGamma RandomPoissonV2", lambda ctx: concat(ctx.as_shape(0), ctx.shape(1))),
    Row("RandomShuffle StatelessShuffle", "x -> x"),
    Row("Multinomial StatelessMultinomial", "[b,?] -> [b,$1]"),
    Row(" ".join(f"{kind}CandidateSampler" for kind in _SAMPLERS), _sampler),
]
