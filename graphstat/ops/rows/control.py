"""Ops that pass tensors on: identities, control flow and calls."""

from functools import reduce

from graphstat.ir.sizes import merge
from graphstat.ops import families
from graphstat.ops.aliasing import ALIAS, HELD_ELSEWHERE, Aliasing
from graphstat.ops.facts import UNKNOWN, Fact, branch_truths, chosen_fact
from graphstat.ops.formula import free
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Result

_ANY_INPUT = Aliasing(shared_inputs=lambda port, inputs: range(0 if port else inputs))


def _first(ctx: Context) -> Fact:
    return ctx.inputs[0]


def _each_input(ctx: Context) -> list[Fact]:
    return list(ctx.inputs)


def _merge(ctx: Context) -> list[Result]:
    return [reduce(Fact.relax, ctx.inputs), ()]


def _copies(ctx: Context) -> Fact:
    """The inputs are one tensor, computed in different ways or places."""
    return reduce(Fact.relax, ctx.inputs)._replace(shape=merge(*(fact.shape for fact in ctx.inputs)), values=None)


def _ensure_shape(ctx: Context) -> Fact:
    return ctx.inputs[0]._replace(shape=merge(ctx.shape(0), ctx.attr_shape("shape")))


def call(ctx: Context) -> list[Fact]:
    """A plain call, or a choice between several."""
    branches = [run(ctx.inputs) for run in ctx.callees]
    return [reduce(Fact.relax, results) for results in zip(*branches, strict=False)]


def _conditional(ctx: Context) -> list[Fact]:
    truths = branch_truths(ctx.node.kind, ctx.inputs, len(ctx.callees))
    if truths is None:
        return call(ctx)
    *others, results = (run(ctx.inputs) for run in ctx.callees)
    for truth, branch in zip(truths, others, strict=False):
        results = [chosen_fact(truth, yes, no) for yes, no in zip(branch, results, strict=False)]
    return results


def _while(ctx: Context) -> list[Fact]:
    """Widens what is known of the loop's variables until another turn changes nothing."""
    if len(ctx.callees) != 2:
        return []
    condition, body = ctx.callees
    state, previous = list(ctx.inputs), None
    while state != previous:
        results = body(state) + [UNKNOWN] * len(state)
        state, previous = list(map(Fact.relax, state, results)), state
    condition(state)
    return state


ROWS = [
    Row(families.IDENTITIES | (families.V1_CONTROL_FLOW - families.MERGES), _first, free, ALIAS),
    Row("StopGradient PreventGradient CheckNumerics", _first, free, ALIAS),
    Row("Snapshot GuaranteeConst DeepCopy Print CheckNumericsV2 _EagerConst XlaSharding", _first, free),
    Row("DebugGradientIdentity DebugIdentity DebugIdentityV2 Copy CopyHost TPUReplicatedOutput", _first, free),
    Row("IdentityN", _each_input, free, Aliasing(shared_inputs=lambda port, inputs: [port])),
    Row("_ListToArray _ArrayToList", _each_input, free),
    Row("Region", _each_input, free, HELD_ELSEWHERE),
    Row("Structure", None, free, HELD_ELSEWHERE),
    Row("Bookkeeping ShardBoundary Assert RefSelect XlaClusterOutput XlaOptimizationBarrier", None, free),
    Row(families.RETURNS, None, free),
    Row("SymbolicGradient", lambda ctx: [fact.shape for fact in ctx.inputs], has_uncounted_products=True),
    Row("Merge RefMerge", _merge, free, _ANY_INPUT),
    Row("_XlaMerge", _copies, free, _ANY_INPUT),
    Row("TPUReplicatedInput", _copies, free),
    Row("EnsureShape", _ensure_shape, free, ALIAS),
    Row(families.PARTITIONED_CALLS | families.XLA_LAUNCHES, call),
    Row(families.IFS | families.CASES, _conditional),
    Row("TPUPartitionedCall ClusterCall DeviceCall HloComposite HloFusion", call),
    Row("HloAsync", lambda ctx: [*ctx.inputs, *call(ctx)]),
    Row(families.WHILES, _while),
    Row("XlaCallModule", lambda ctx: ctx.attr_shapes("Sout"), holds_a_program=True),
]
