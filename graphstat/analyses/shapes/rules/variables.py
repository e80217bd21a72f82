"""Variables and their optimizers."""

from graphstat.analyses.shapes.facts import Fact, HandleData
from graphstat.analyses.shapes.rule import Context, table
from graphstat.analyses.shapes.rules.indexing import gathered, gathered_nd
from graphstat.analyses.shapes.sizes import Sizes, merge
from graphstat.ops.families import OPTIMIZERS


def _assign(ctx: Context) -> Sizes:
    return merge(ctx.shape(0), ctx.shape(1)) if ctx.flag("validate_shape") else ctx.shape(1)


def _optimize(ctx: Context) -> Sizes:
    """The variable, its slots and a dense gradient all have one shape."""
    slots = [slot for slot, dtype in enumerate(ctx.ports.inputs.dtypes or ()) if dtype.is_ref]
    gradient = () if ctx.node.op.startswith("Sparse") else (*ctx.named("grad"), *ctx.named("delta"))
    return merge(*map(ctx.shape, (*slots, *gradient)))


def _update(ctx: Context) -> list[Sizes]:
    merge(ctx.handle_shape(0), ctx.shape(1))
    return []


def _resource_gather(ctx: Context) -> Sizes:
    batch_dims = ctx.attr("batch_dims", int)
    return gathered(ctx.handle_shape(0), ctx.shape(1), batch_dims, batch_dims)


RULES = table(
    ("VarHandleOp", lambda ctx: Fact((), contents=HandleData((ctx.attr_shape("shape"),)))),
    ("ReadVariableOp", lambda ctx: ctx.handle_shape(0)),
    ("_ReadVariablesOp", lambda ctx: [ctx.handle_shape(slot) for slot in range(len(ctx.inputs))]),
    ("AssignAddVariableOp AssignSubVariableOp", _update),
    ("ResourceGather", _resource_gather),
    ("ResourceGatherNd", lambda ctx: gathered_nd(ctx.handle_shape(0), ctx.shape(1))),
    ("Assign", _assign),
    ("AssignAdd AssignSub", "x x -> x"),
    ("ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterMin ScatterMax StridedSliceAssign", "x -> x"),
    ("ScatterNdUpdate ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax DestroyTemporaryVariable", "x -> x"),
    (" ".join(f"Apply{name} SparseApply{name}" for name in OPTIMIZERS), _optimize),
)
