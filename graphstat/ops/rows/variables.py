"""Variables and their optimizers."""

from graphstat.ir.sizes import Size, Sizes, count, merge, times
from graphstat.ops.aliasing import HELD_ELSEWHERE
from graphstat.ops.facts import Fact, HandleData
from graphstat.ops.families import OPTIMIZERS, REF_VARIABLES
from graphstat.ops.formula import free, per_input, per_output
from graphstat.ops.row import Row
from graphstat.ops.rows.indexing import gathered, gathered_nd
from graphstat.ops.rule import Context

_SCATTERS = {
    f"Scatter{name}" for name in ("Add", "Sub", "Mul", "Div", "Min", "Max", "NdAdd", "NdSub", "NdMin", "NdMax")
}
# The FLOPs for each element of the gradient.
_OPTIMIZER_STEPS = {
    "GradientDescent": 2,
    "Momentum": 4,
    "KerasMomentum": 4,
    "Adagrad": 6,
    "AdagradV2": 7,
    "RMSProp": 11,
    "Adam": 12,
}


def _assign(ctx: Context) -> Sizes:
    return merge(ctx.shape(0), ctx.shape(1)) if ctx.flag("validate_shape") else ctx.shape(1)


def _optimize(ctx: Context) -> Sizes:
    """The variable, its slots and a dense gradient all have one shape."""
    slots = [slot for slot, dtype in enumerate(ctx.ports.inputs.dtypes or ()) if dtype.is_ref]
    gradient = () if ctx.node.kind.startswith("Sparse") else (*ctx.named("grad"), *ctx.named("delta"))
    return merge(*map(ctx.shape, (*slots, *gradient)))


def _update(ctx: Context) -> list[Sizes]:
    merge(ctx.handle_shape(0), ctx.shape(1))
    return []


def _resource_gather(ctx: Context) -> Sizes:
    batch_dims = ctx.attr("batch_dims", int)
    return gathered(ctx.handle_shape(0), ctx.shape(1), batch_dims, batch_dims)


def _optimizer_rows(name: str) -> list[Row]:
    steps = _OPTIMIZER_STEPS.get(name, 0)

    def flops(ctx: Context, output: Sizes) -> Size:
        return times(steps, count(ctx.shape([*ctx.named("grad"), *ctx.named("delta")][0])))

    return [
        Row(f"Apply{name} SparseApply{name}", _optimize, flops if steps else None),
        Row(f"ResourceApply{name} ResourceSparseApply{name}", None, flops if steps else None),
    ]


ROWS = [
    Row(REF_VARIABLES | {"GlobalVariable"}, None, free, HELD_ELSEWHERE),
    Row("VarHandleOp", lambda ctx: Fact((), contents=HandleData((ctx.attr_shape("shape"),))), free, HELD_ELSEWHERE),
    Row("ReadVariableOp", lambda ctx: ctx.handle_shape(0), free, HELD_ELSEWHERE),
    Row("_ReadVariablesOp", lambda ctx: [ctx.handle_shape(slot) for slot in range(len(ctx.inputs))], free),
    Row("AssignVariableOp IsVariableInitialized TemporaryVariable", None, free),
    Row("AssignAddVariableOp AssignSubVariableOp", _update, per_input(1, slot=1)),
    Row("ResourceGather", _resource_gather, free),
    Row("ResourceGatherNd", lambda ctx: gathered_nd(ctx.handle_shape(0), ctx.shape(1)), free),
    Row("Assign", _assign, free),
    Row("AssignAdd AssignSub", "x x -> x", per_output(1)),
    Row("ScatterUpdate ScatterNdUpdate StridedSliceAssign DestroyTemporaryVariable", "x -> x", free),
    Row(_SCATTERS, "x -> x", per_input(1, slot=2)),
    Row({f"Resource{kind}" for kind in _SCATTERS}, None, per_input(1, slot=2)),
    *(row for name in OPTIMIZERS for row in _optimizer_rows(name)),
]
