"""Ops that make a tensor from attrs, from a shape or from chance."""

import math

from graphstat.model.tensor import Tensor
from graphstat.shapes.facts import MAX_VALUES, Fact
from graphstat.shapes.patterns import table
from graphstat.shapes.site import Site
from graphstat.shapes.sizes import Contradiction, Sizes, inserted, joined, ranked

_MAX_FLOATS = 4  # a scale or a limit; more would be weights, which stay in the file


def _constant(site: Site) -> Fact:
    tensor = site.attr("value", Tensor)
    dtype, size = tensor.dtype or "", tensor.size
    most = MAX_VALUES if dtype in ("int32", "int64", "bool") else _MAX_FLOATS if dtype in ("float32", "float64") else -1
    values = tensor.values(most) if size is not None and size <= most else None
    if values is None:
        return Fact(tensor.shape)
    return Fact(tensor.shape, tuple(v if isinstance(v, int | float) and math.isfinite(v) else None for v in values))


def _range(site: Site) -> Sizes:
    start, limit, step = ((fact.values or (None,))[0] for fact in site.inputs)
    if (start, step) == (0, 1) and isinstance(limit, str):
        return (limit,)
    if not (isinstance(start, int | float) and isinstance(limit, int | float) and isinstance(step, int | float)):
        return (None,)
    if step == 0 or (limit - start) * step < 0:
        raise Contradiction(f"steps of {step} don't lead from {start} to {limit}")
    if isinstance(start, int) and isinstance(limit, int) and isinstance(step, int):
        return (-((start - limit) // step),)
    steps = (limit - start) / step
    # Close to a whole number, the answer hangs on how the device rounds.
    return (math.ceil(steps) if steps == round(steps) or abs(steps - round(steps)) > 1e-6 * steps else None,)


def _one_hot(site: Site) -> Sizes:
    return inserted(site.shape(0), site.attr("axis", int), site.as_size(1))


def _sampler(site: Site) -> list[Sizes]:
    sampled = (site.attr("num_sampled", int),)
    return [sampled, (ranked(site.shape(0), 2)[0], site.attr("num_true", int)), sampled]


_SAMPLERS = ("Uniform", "LogUniform", "LearnedUnigram", "ThreadUnsafeUnigram", "FixedUnigram", "All")

RULES = table(
    ("Const HostConst", _constant),
    ("FakeParam ImmutableConst _ParallelConcatStart ParallelConcat OutfeedDequeue", "-> @shape"),
    ("InfeedDequeueTuple OutfeedDequeueTuple", lambda site: site.attr_shapes("shapes")),
    ("Fill Empty", "_ -> $0"),
    ("Range", _range),
    ("LinSpace", "_ _ _ -> [$2]"),
    ("OneHot", _one_hot),
    ("RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal ParameterizedTruncatedNormal", "_ -> $0"),
    ("StatelessRandomUniform StatelessRandomUniformInt StatelessRandomUniformFullInt StatelessRandomNormal", "_ -> $0"),
    ("StatelessRandomUniformV2 StatelessRandomUniformIntV2 StatelessRandomUniformFullIntV2", "_ -> $0"),
    ("StatelessRandomNormalV2 StatelessTruncatedNormal StatelessTruncatedNormalV2 StatelessRandomBinomial", "_ -> $0"),
    ("StatelessRandomPoisson StatelessRandomGammaV2 StatelessRandomGammaV3 NonDeterministicInts", "_ -> $0"),
    ("StatelessParameterizedTruncatedNormal", "_ -> $0"),
    ("StatefulUniform StatefulUniformInt StatefulUniformFullInt StatefulStandardNormalV2", "_ -> $2"),
    ("StatefulTruncatedNormal StatefulRandomBinomial", "_ -> $2"),
    ("RandomGamma RandomPoissonV2", lambda site: joined(site.as_shape(0), site.shape(1))),
    ("RandomShuffle StatelessShuffle", "x -> x"),
    ("Multinomial StatelessMultinomial", "[b,?] -> [b,$1]"),
    (" ".join(f"{kind}CandidateSampler" for kind in _SAMPLERS), _sampler),
)
