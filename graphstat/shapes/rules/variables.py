"""Variables and their optimizers."""

from graphstat.registry.families import OPTIMIZERS
from graphstat.shapes.facts import Fact, Held
from graphstat.shapes.patterns import table
from graphstat.shapes.rules.indexing import gathered, gathered_nd
from graphstat.shapes.site import Site
from graphstat.shapes.sizes import Sizes, merge


def _assign(site: Site) -> Sizes:
    return merge(site.shape(0), site.shape(1)) if site.flag("validate_shape") else site.shape(1)


def _optimize(site: Site) -> Sizes:
    """The variable, its slots and a dense gradient all have one shape."""
    slots = [slot for slot, dtype in enumerate(site.ports.inputs.dtypes or ()) if dtype.is_ref]
    gradient = () if site.node.op.startswith("Sparse") else (*site.named("grad"), *site.named("delta"))
    return merge(*map(site.shape, (*slots, *gradient)))


def _update(site: Site) -> list[Sizes]:
    merge(site.held(0), site.shape(1))
    return []


def _resource_gather(site: Site) -> Sizes:
    batch_dims = site.attr("batch_dims", int)
    return gathered(site.held(0), site.shape(1), batch_dims, batch_dims)


RULES = table(
    ("VarHandleOp", lambda site: Fact((), contents=Held((site.attr_shape("shape"),)))),
    ("ReadVariableOp", lambda site: site.held(0)),
    ("_ReadVariablesOp", lambda site: [site.held(slot) for slot in range(len(site.inputs))]),
    ("AssignAddVariableOp AssignSubVariableOp", _update),
    ("ResourceGather", _resource_gather),
    ("ResourceGatherNd", lambda site: gathered_nd(site.held(0), site.shape(1))),
    ("Assign", _assign),
    ("AssignAdd AssignSub", "x x -> x"),
    ("ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterMin ScatterMax StridedSliceAssign", "x -> x"),
    ("ScatterNdUpdate ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax DestroyTemporaryVariable", "x -> x"),
    (" ".join(f"Apply{name} SparseApply{name}" for name in OPTIMIZERS), _optimize),
)
