"""What changed?"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from graphstat.commands.diff.bodies import AttrComparer, BodyComparer, Change, Side, signature_changes
from graphstat.commands.diff.clusters import ClusterChange, cluster_changes, old_names
from graphstat.commands.diff.functions import needed_functions, pair_functions
from graphstat.graph.calls import find_function
from graphstat.graph.dataflow import Dataflow
from graphstat.model.tensor import Tensor
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import FUNCTION, NAME, OP, Column, Report, Table
from graphstat.reports.values import as_data, as_text
from graphstat.xla.clustering import Cluster

_VALUES_SHOWN = 4
_NUMBERS = {2: "two", 3: "three"}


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
class Diff:
    ops: tuple[OpDelta, ...]
    clusters: tuple[ClusterChange, ...]
    functions: tuple[FunctionChange, ...]
    added: tuple[NodeName, ...]
    removed: tuple[NodeName, ...]
    changed: tuple[Change, ...]
    notes: tuple[str, ...]

    @property
    def differs(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.functions)


def answer(old: Program, new: Program, ignored_attrs: Collection[str] = ()) -> Diff:
    old_name_of = pair_functions(old, new)
    # Functions are known by their new names, and one that has none must not be taken for a namesake.
    new_name_of = {name: f"{name} (old)" for name in needed_functions(old) & needed_functions(new)}
    new_name_of |= {old_name: new_name for new_name, old_name in old_name_of.items()}
    added, removed, changed = list[NodeName](), list[NodeName](), list[Change]()
    clusters, functions = list[ClusterChange](), list[FunctionChange]()
    old_ops, new_ops = Counter[str](), Counter[str]()
    for before, after in _paired_bodies(old, new, old_name_of):
        old_nodes, new_nodes = _by_name(old, before), _by_name(new, after)
        if before:
            old_ops.update(new_name_of.get(op, op) for op in (before.nodes[n].op for n in old_nodes.values()))
            removed += [_named(before, number) for key, number in old_nodes.items() if key not in new_nodes]
        if after:
            new_ops.update(after.nodes[number].op for number in new_nodes.values())
            added += [_named(after, number) for key, number in new_nodes.items() if key not in old_nodes]
        if before and after:
            old_clusters, new_clusters = _marks(old, before, old_nodes), _marks(new, after, new_nodes)
            cluster_names = {c.name: f"{c.name} (new)" for c in new_clusters} | old_names(old_clusters, new_clusters)
            attrs = AttrComparer(Side(new_name_of, {}), Side({}, cluster_names), ignored_attrs)
            clusters += () if attrs.ignores("_XlaCluster") else cluster_changes(old_clusters, new_clusters)
            pairs = [(old_nodes[key], number) for key, number in new_nodes.items() if key in old_nodes]
            changed += BodyComparer(before, after, attrs, new_name_of).changes(pairs)
        elif flow := before or after:
            functions.append(FunctionChange(flow.name or "", "removed" if before else "added"))
    if new.selection.function is None:
        changed += signature_changes(*([p.needed.signature] if p.needed else p.graph.signatures for p in (old, new)))
    deltas = [OpDelta(op, old_ops[op], new_ops[op]) for op in old_ops | new_ops if old_ops[op] != new_ops[op]]
    deltas.sort(key=lambda delta: (-abs(delta.new - delta.old), delta.op))
    notes = tuple(_notes(old, new, old_name_of))
    return Diff(tuple(deltas), tuple(clusters), tuple(functions), tuple(added), tuple(removed), tuple(changed), notes)


def _notes(old: Program, new: Program, old_name_of: Mapping[str, str]) -> Iterator[str]:
    if renamed := sum(new_name != old_name for new_name, old_name in old_name_of.items()):
        yield f"Functions paired although their names end in different numbers: {renamed:,}."
    if old.flows[None].repeated_names or new.flows[None].repeated_names:
        yield "Some nodes share a name, and are paired in their order."
    if (before := old.graph.producer) != (after := new.graph.producer):
        yield f"The producer went from {before} to {after}, which doesn't count as a difference."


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


def _marks(program: Program, flow: Dataflow, nodes: Collection[tuple[str, int]]) -> list[Cluster]:
    """The recorded clusters, with just the nodes that are compared."""
    clusters = []
    for cluster in program.marks(flow).clusters:
        members = tuple(name for name in cluster.nodes if cluster.function or (name, 1) in nodes)
        clusters += [replace(cluster, nodes=members)] if members or cluster.function else []
    return clusters


def _named(flow: Dataflow, number: int) -> NodeName:
    return NodeName(flow.nodes[number].name, flow.nodes[number].op, flow.name)


def _by_name(program: Program, flow: Dataflow | None) -> dict[tuple[str, int], int]:
    """Nodes that share a name are paired in their order."""
    seen, numbers = Counter[str](), {}
    needed = program.needed_numbers(flow) if flow else ()
    for number, node in enumerate(flow.body if flow else ()):
        if number in needed:
            seen[node.name] += 1
            numbers[node.name, seen[node.name]] = number
    return numbers


def report(answer: Diff, old_file: str, new_file: str) -> Report:
    nodes = [NAME, OP, FUNCTION]
    ops = [OP, Column("old", "count"), Column("new", "count")]
    ops.append(Column("change", value=lambda row: f"{row.new - row.old:+,}", readers="people"))
    clusters = [Column(key, readers="programs") for key in ("old", "new", "change")]
    clusters.append(Column("change", value=_cluster_sentence, readers="people"))
    changed = [
        *(Column("name", missing=""), FUNCTION, Column("field")),
        Column("old", value=lambda row: as_data(row.old), readers="programs"),
        Column("new", value=lambda row: as_data(row.new), readers="programs"),
        Column("old", value=lambda row: as_text(row.old, _VALUES_SHOWN), readers="people"),
        Column("new", value=_new_text, readers="people"),
    ]
    tables = [
        Table("ops", "Ops", ops, answer.ops, 15),
        Table("clusters", "Clusters", clusters, answer.clusters, 15),
        Table("functions", "Functions", [NAME, Column("change")], answer.functions, 15),
        Table("added", "Added", nodes, answer.added, 15),
        Table("removed", "Removed", nodes, answer.removed, 15),
        Table("changed", "Changed", changed, answer.changed, 15),
    ]
    touched = len({(row.name, row.function) for row in answer.changed})
    counts = f"{words.counted(len(answer.added), 'node')} added, {len(answer.removed):,} removed, {touched:,} changed"
    headline = [("", counts if answer.differs else "No difference.")]
    return Report("diff", {"old": old_file, "new": new_file}, headline, tables, answer.notes, says_no=answer.differs)


def _new_text(row: Change) -> str:
    old, new = as_text(row.old, _VALUES_SHOWN), as_text(row.new, _VALUES_SHOWN)
    return f"{new} (other values differ)" if old == new and isinstance(row.new, Tensor) else new


def _cluster_sentence(row: ClusterChange) -> str:
    old, new = ", ".join(row.old), ", ".join(row.new)
    return {
        "added": f"{new} is new",
        "removed": f"{old} is gone",
        "changed": f"{old} gained or lost nodes" + (f", and is now {new}" if new != old else ""),
        "split": f"{old} split in {_NUMBERS.get(len(row.new), len(row.new))}: {new}",
        "merged": f"{old} merged into {new}",
        "regrouped": f"{old} regrouped as {new}",
    }[row.change]
