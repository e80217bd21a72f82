"""Ops that pass tensors on: identities, control flow and calls."""

from functools import reduce

from graphstat.calls import calls
from graphstat.registry import families
from graphstat.shapes.facts import UNKNOWN, Fact
from graphstat.shapes.patterns import table
from graphstat.shapes.site import Result, Site
from graphstat.shapes.sizes import merge


def _first(site: Site) -> Fact:
    return site.inputs[0]


def _merge(site: Site) -> list[Result]:
    return [reduce(Fact.either, site.inputs), ()]


def _copies(site: Site) -> Fact:
    """The inputs are one tensor, computed in different ways or places."""
    return reduce(Fact.either, site.inputs)._replace(shape=merge(*(fact.shape for fact in site.inputs)), values=None)


def _ensure_shape(site: Site) -> Fact:
    return site.inputs[0]._replace(shape=merge(site.shape(0), site.attr_shape("shape")))


def call(site: Site) -> list[Fact]:
    """A plain call, or a choice between several."""
    branches = [site.call(one, site.inputs[one.first_input :]) for one in calls(site.graph, site.node)]
    return [reduce(Fact.either, results) for results in zip(*branches, strict=False)]


def _while(site: Site) -> list[Fact]:
    """Widens what is known of the loop's variables until another turn changes nothing."""
    called = calls(site.graph, site.node)
    if len(called) != 2:
        return []
    state, previous = list(site.inputs), None
    while state != previous:
        results = site.call(called[1], state) + [UNKNOWN] * len(state)
        state, previous = list(map(Fact.either, state, results)), state
    site.call(called[0], state)
    return state


RULES = table(
    (" ".join(families.IDENTITIES | families.SWITCHES | families.ENTERS | families.EXITS), _first),
    ("NextIteration RefNextIteration LoopCond Snapshot StopGradient PreventGradient GuaranteeConst DeepCopy", _first),
    ("Print CheckNumerics CheckNumericsV2 DebugGradientIdentity DebugIdentity DebugIdentityV2 Copy CopyHost", _first),
    ("_EagerConst XlaSharding TPUReplicatedOutput", _first),
    ("StackPush StackPushV2", "_ x -> x"),
    ("IdentityN _ListToArray _ArrayToList", lambda site: list(site.inputs)),
    ("SymbolicGradient", lambda site: [fact.shape for fact in site.inputs]),
    ("Merge RefMerge", _merge),
    ("_XlaMerge TPUReplicatedInput", _copies),
    ("EnsureShape", _ensure_shape),
    (" ".join(families.PARTITIONED_CALLS | families.IFS | families.CASES | families.XLA_LAUNCHES), call),
    ("TPUPartitionedCall", call),
    (" ".join(families.WHILES), _while),
)
