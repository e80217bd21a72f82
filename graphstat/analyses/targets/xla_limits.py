"""The forms of an op that XLA refuses although it has a kernel for it, as found by running it."""

from graphstat.analyses.targets.limits import Limit
from graphstat.analyses.targets.site import Site
from graphstat.ops.families import CASES, IFS

_SUPPRESSIONS = ("NonMaxSuppressionV3", "NonMaxSuppressionV4")


def _returns_different_ranks(conditional: Site) -> bool:
    branches = conditional.trace.shapes.callees.get(conditional.number, [])
    results = zip(*(map(branch.shape, branch.flow.returns) for branch in branches), strict=False)
    return any(len({len(dims) for dims in shapes if dims is not None}) > 1 for shapes in results)


def _spare_boxes(suppression: Site) -> int | None:
    """How many more it is fed than it asks for."""
    (fed, *_) = suppression.dims("boxes") or [None]
    (wanted, *_) = suppression.fact("max_output_size").values or [None]
    return fed - wanted if fed is not None and isinstance(wanted, int) else None


LIMITS = [
    Limit(  # XLA keeps a TensorList in a buffer of a fixed size
        ["EmptyTensorList"],
        lambda site: site.fact("max_num_elements").values == (-1,),
        "unsupported-shape",
        "XLA needs a limit to the length of a TensorList.",
    ),
    Limit(
        ["TensorListSetItem"],
        lambda site: site.attr("resize_if_index_out_of_bounds") is True,
        "unsure",
        "This TensorList may grow, and under XLA it keeps its first length.",
    ),
    Limit(
        ["TensorListSplit"],
        lambda site: len(set(site.fact("lengths").values or ()) - {None}) > 1,
        "unsupported-shape",
        "XLA splits into a TensorList only in equal parts.",
    ),
    Limit(
        IFS | CASES, _returns_different_ranks, "unsupported-shape", "The branches return tensors of different ranks."
    ),
    Limit(
        _SUPPRESSIONS,
        lambda site: (_spare_boxes(site) or 0) < 0,
        "unsupported-shape",
        "XLA needs at least as many boxes as {op} asks for.",
    ),
    Limit(
        _SUPPRESSIONS,
        lambda site: _spare_boxes(site) is None,
        "unsure",
        "XLA fails whenever {op} is fed fewer boxes than it asks for.",
    ),
]
