"""Ops that pass tensors on: identities, control flow and calls."""

from functools import reduce

from graphstat.analyses.shapes.facts import UNKNOWN, Fact
from graphstat.analyses.shapes.rule import Context, Result, table
from graphstat.analyses.shapes.sizes import merge
from graphstat.graph.calls import calls
from graphstat.ops import families


def _first(ctx: Context) -> Fact:
    return ctx.inputs[0]


def _merge(ctx: Context) -> list[Result]:
    return [reduce(Fact.relax, ctx.inputs), ()]


def _copies(ctx: Context) -> Fact:
    """The inputs are one tensor, computed in different ways or places."""
    return reduce(Fact.relax, ctx.inputs)._replace(shape=merge(*(fact.shape for fact in ctx.inputs)), values=None)


def _ensure_shape(ctx: Context) -> Fact:
    return ctx.inputs[0]._replace(shape=merge(ctx.shape(0), ctx.attr_shape("shape")))


def call(ctx: Context) -> list[Fact]:
    """A plain call, or a choice between several."""
    branches = [ctx.call(one, ctx.inputs[one.first_input :]) for one in calls(ctx.graph, ctx.node)]
    return [reduce(Fact.relax, results) for results in zip(*branches, strict=False)]


def _while(ctx: Context) -> list[Fact]:
    """Widens what is known of the loop's variables until another turn changes nothing."""
    called = calls(ctx.graph, ctx.node)
    if len(called) != 2:
        return []
    state, previous = list(ctx.inputs), None
    while state != previous:
        results = ctx.call(called[1], state) + [UNKNOWN] * len(state)
        state, previous = list(map(Fact.relax, state, results)), state
    ctx.call(called[0], state)
    return state


RULES = table(
    (" ".join(families.IDENTITIES | families.SWITCHES | families.ENTERS | families.EXITS), _first),
    ("NextIteration RefNextIteration LoopCond Snapshot StopGradient PreventGradient GuaranteeConst DeepCopy", _first),
    ("Print CheckNumerics CheckNumericsV2 DebugGradientIdentity DebugIdentity DebugIdentityV2 Copy CopyHost", _first),
    ("_EagerConst XlaSharding TPUReplicatedOutput", _first),
    ("StackPush StackPushV2", "_ x -> x"),
    ("IdentityN _ListToArray _ArrayToList", lambda ctx: list(ctx.inputs)),
    ("SymbolicGradient", lambda ctx: [fact.shape for fact in ctx.inputs]),
    ("Merge RefMerge", _merge),
    ("_XlaMerge TPUReplicatedInput", _copies),
    ("EnsureShape", _ensure_shape),
    (" ".join(families.PARTITIONED_CALLS | families.IFS | families.CASES | families.XLA_LAUNCHES), call),
    ("TPUPartitionedCall tf_device.cluster_func tf_device.launch_func stablehlo.composite mhlo.fusion", call),
    (" ".join(families.WHILES), _while),
)
