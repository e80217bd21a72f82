"""The rewrites that TensorFlow's runtime makes before it clusters, in its order."""

from collections.abc import Collection
from functools import lru_cache

from graphstat.analyses.shapes.infer import shapes_for_any_input
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow
from graphstat.passes.arithmetic import simplify
from graphstat.passes.expand import expand
from graphstat.passes.fold import fold_constants
from graphstat.passes.merge import merge_repeats
from graphstat.passes.prune import prune
from graphstat.passes.trim import bypass_identities, drop_implied_controls, drop_unread

_ROUNDS = 2


def optimize(flows: Dataflows, flow: Dataflow, keep: Collection[str], *, with_values_only: bool = False) -> Dataflow:
    keep = frozenset(keep)
    shapes_of = lru_cache(1)(shapes_for_any_input)

    def fold(flow: Dataflow) -> Dataflow:
        return prune(fold_constants(shapes_of(flow), keep, with_values_only=with_values_only), keep, "folded")

    flow = prune(expand(flows, flow, keep), keep)
    for _ in range(_ROUNDS):
        flow = fold(merge_repeats(flow, keep))
        simplified = simplify(shapes_of(flow), keep)
        flow = flow if simplified is flow else fold(prune(simplified, keep, "simplified"))
        for _ in range(_ROUNDS):
            flow = bypass_identities(drop_unread(drop_implied_controls(flow), keep), keep)
    return prune(drop_implied_controls(flow), keep)
