"""Which nodes and functions were added, removed, changed or renamed."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from graphstat.analyses.clusters.clustering import Cluster, match_clusters
from graphstat.commands.diff.bodies import AttrComparer, BodyComparer, Change, Side
from graphstat.commands.diff.clusters import ClusterChange, cluster_changes, overlaps
from graphstat.commands.diff.functions import needed_functions, pair_functions
from graphstat.commands.diff.matching import Matcher
from graphstat.commands.diff.scopes import ScopeChange
from graphstat.commands.diff.signatures import signature_changes, swapped_endpoints
from graphstat.commands.diff.structure import NAME_ATTRS, without_numbers
from graphstat.commands.diff.totals import Total
from graphstat.commands.diff.weight_changes import WeightChange
from graphstat.commands.sizes import NamedSize
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.graph.calls import find_function
from graphstat.graph.dataflow import Dataflow
from graphstat.program import Program


@dataclass(frozen=True, slots=True)
class NodeName:
    name: str
    op: str
    function: str | None


@dataclass(frozen=True, slots=True)
class OpDelta:
    op: str
    old: int
    new: int


@dataclass(frozen=True, slots=True)
class FunctionChange:
    name: str
    change: str
    """`added` or `removed`."""


@dataclass(frozen=True, slots=True)
class Renamed:
    old: str
    new: str
    function: str | None


@dataclass(frozen=True, slots=True)
class Diff(Diagnosed):
    ops: tuple[OpDelta, ...]
    clusters: tuple[ClusterChange, ...]
    functions: tuple[FunctionChange, ...]
    added: tuple[NodeName, ...]
    removed: tuple[NodeName, ...]
    changed: tuple[Change, ...]
    diagnostics: tuple[Diagnostic, ...]
    renamed: tuple[Renamed, ...] = ()
    totals: tuple[Total, ...] = ()
    scopes: tuple[ScopeChange, ...] = ()
    weights: tuple[WeightChange, ...] = ()
    skips_weights: bool = False
    """There are variables, and their values weren't compared."""
    sizes: tuple[NamedSize, ...] = ()
    """The totals are for their values."""
    signature_totals: tuple[Total, ...] = ()
    """With limits, those of each other signature."""
    is_across_conversion: bool = False
    """Then no nodes are compared, and the totals count as a difference."""

    @property
    def graphs_differ(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.functions)

    @property
    def differs(self) -> bool:
        totals_differ = self.is_across_conversion and any(row.old != row.new for row in self.totals)
        return self.graphs_differ or bool(self.weights) or totals_differ

    @property
    def has_limits(self) -> bool:
        return any(row.limit for row in self.totals)

    @property
    def faulty_weights(self) -> tuple[WeightChange, ...]:
        """They fail a gate, whatever its limits."""
        return tuple(row for row in self.weights if row.is_fault)

    @property
    def over_limit(self) -> tuple[Total, ...]:
        return tuple(row for row in (*self.totals, *self.signature_totals) if row.passed is False)


def compare_graphs(matcher: Matcher, ignored_attrs: Collection[str]) -> Diff:
    """With no totals or weights yet."""
    old, new = matcher.old, matcher.new
    old_name_of = pair_functions(matcher)
    # Functions are known by their new names, and one that has none must not be taken for a namesake.
    new_name_of = {name: f"{name} (old)" for name in needed_functions(old) & needed_functions(new)}
    new_name_of |= {old_name: new_name for new_name, old_name in old_name_of.items()}
    ignored_attrs = [*ignored_attrs, *(NAME_ATTRS if matcher.is_by_structure else ())]
    added, removed, changed, renamed = list[NodeName](), list[NodeName](), list[Change](), list[Renamed]()
    clusters, functions = list[ClusterChange](), list[FunctionChange]()
    old_ops, new_ops = Counter[str](), Counter[str]()
    main_names = None
    for before, after in _paired_bodies(old, new, old_name_of):
        olds, news = matcher.compared(old, before), matcher.compared(new, after)
        pairs = matcher.pairs(before, after) if before and after else {}
        if before:
            old_ops.update(new_name_of.get(op, op) for op in _ops(before, olds))
            removed += [_named(before, number) for number in olds if number not in pairs]
        if after:
            paired = set(pairs.values())
            new_ops.update(_ops(after, news))
            added += [_named(after, number) for number in news if number not in paired]
        if before and after and not matcher.leaves_out(after):
            names = _new_names(before, after, pairs) if matcher.is_by_structure else None
            main_names = main_names if after.function else names
            compared = set(olds)
            pairs = {one: other for one, other in pairs.items() if one in compared}
            renamed += _renamed(before, after, pairs) if names else ()
            old_clusters, new_clusters = _marks(old, before, olds, names or {}), _marks(new, after, news, {})
            cluster_names = {c.name: f"{c.name} (new)" for c in new_clusters}
            cluster_names |= match_clusters(overlaps(old_clusters, new_clusters))
            attrs = AttrComparer(Side(new_name_of, {}), Side({}, cluster_names), ignored_attrs)
            clusters += () if attrs.ignores("_XlaCluster") else cluster_changes(old_clusters, new_clusters)
            changed += BodyComparer(before, after, attrs, new_name_of, names).changes(pairs.items())
        elif (flow := before or after) and not matcher.leaves_out(flow):
            functions.append(FunctionChange(flow.name or "", "removed" if before else "added"))
    if matcher.ignores_numbers:
        renamed = [row for row in renamed if without_numbers(row.old) != without_numbers(row.new)]
    diagnostics = list(_diagnostics(old, new, old_name_of))
    if new.selection.function is None:
        signatures = [[side.needed.signature] if side.needed else side.graph.signatures for side in (old, new)]
        changed += signature_changes(signatures[0], signatures[1], main_names)
        changed += swapped_endpoints(old, new, main_names or {})
        keys = [{(own.key, tensor.key) for own in side for tensor in own.inputs + own.outputs} for side in signatures]
        if main_names is not None and all(keys) and keys[0] != keys[1]:
            diagnostics.append(diagnostic("other-keys"))
    deltas = [OpDelta(op, old_ops[op], new_ops[op]) for op in old_ops | new_ops if old_ops[op] != new_ops[op]]
    deltas.sort(key=lambda delta: (-abs(delta.new - delta.old), delta.op))
    nodes = tuple(added), tuple(removed), tuple(changed)
    return Diff(tuple(deltas), tuple(clusters), tuple(functions), *nodes, tuple(diagnostics), tuple(renamed))


def _ops(flow: Dataflow, numbers: list[int]) -> Iterator[str]:
    return (flow.nodes[number].op for number in numbers if flow.nodes[number].is_operator)


def _new_names(old: Dataflow, new: Dataflow, pairs: Mapping[int, int]) -> dict[str, str]:
    """For each old node. One with no partner must not be taken for a namesake."""
    unpaired = {node.name: f"{node.name} (old)" for node in old.nodes if node.name in new.index}
    return unpaired | {old.nodes[one].name: new.nodes[other].name for one, other in pairs.items()}


def _renamed(old: Dataflow, new: Dataflow, pairs: Mapping[int, int]) -> list[Renamed]:
    names = ((old.nodes[one].name, new.nodes[other].name) for one, other in pairs.items())
    return [Renamed(before, after, new.name) for before, after in names if before != after]


def _diagnostics(old: Program, new: Program, old_name_of: Mapping[str, str]) -> Iterator[Diagnostic]:
    if renamed := sum(new_name != old_name for new_name, old_name in old_name_of.items()):
        yield diagnostic("paired-functions", renamed)
    if old.flows[None].repeated_names or new.flows[None].repeated_names:
        yield diagnostic("paired-in-order")
    if (before := old.graph.producer) != (after := new.graph.producer):
        yield diagnostic("producer", before, after)


def _paired_bodies(
    old: Program, new: Program, old_name_of: Mapping[str, str]
) -> Iterator[tuple[Dataflow | None, Dataflow | None]]:
    names: list[tuple[str | None, str | None]] = [(old_name_of.get(n), n) for n in sorted(needed_functions(new))]
    names += [(name, None) for name in sorted(needed_functions(old).difference(old_name_of.values()))]
    if (function := new.selection.function) is None:
        yield old.flows[None], new.flows[None]
    else:
        holder = old if function in needed_functions(old) else new
        find_function(holder.graph, function)
        if holder.needed:
            holder.needed.require_call(function)
        names = [pair for pair in names if pair[1] == function] or [pair for pair in names if pair[0] == function]
    for old_name, new_name in names:
        yield None if old_name is None else old.flows[old_name], None if new_name is None else new.flows[new_name]


def _marks(program: Program, flow: Dataflow, numbers: list[int], new_names: Mapping[str, str]) -> list[Cluster]:
    """The recorded clusters, with just the nodes that are compared."""
    clusters, recorded = [], program.marks(flow).clusters
    compared = {flow.nodes[number].name for number in numbers} if recorded else set()
    for cluster in recorded:
        if cluster.function:
            clusters.append(cluster)
        elif members := tuple(new_names.get(own, own) for own in cluster.nodes if own in compared):
            clusters.append(replace(cluster, nodes=members))
    return clusters


def _named(flow: Dataflow, number: int) -> NodeName:
    return NodeName(flow.nodes[number].name, flow.nodes[number].op, flow.name)
