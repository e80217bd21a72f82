"""What changed?"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from graphstat.dataflow import Dataflow, Dataflows, find_function
from graphstat.diff.attrs import AttrComparer, Side
from graphstat.diff.bodies import BodyComparer, Change, signature_changes
from graphstat.diff.clusters import ClusterChange, cluster_changes, old_names
from graphstat.diff.functions import pair_functions
from graphstat.entry import narrow
from graphstat.model.graph import Graph
from graphstat.xla.recorded import recorded_clusters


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


def diff_graphs(
    old: Graph,
    new: Graph,
    *,
    ignore_attrs: Collection[str] = (),
    function: str | None = None,
    signature: str | None = None,
) -> Diff:
    """Nodes are paired by name. `ignore_attrs` are glob patterns. `function` is a name in either graph."""
    old, new = narrow(old, signature), narrow(new, signature)
    old_name_of = pair_functions(old, new)
    ignored = [ignore_attrs] if isinstance(ignore_attrs, str) else ignore_attrs
    # Functions are known by their new names, and one that has none must not be taken for a namesake.
    new_name_of = {name: f"{name} (old)" for name in old.function_by_name if name in new.function_by_name}
    new_name_of |= {old_name: new_name for new_name, old_name in old_name_of.items()}
    added, removed, changed = list[NodeName](), list[NodeName](), list[Change]()
    clusters, functions = list[ClusterChange](), list[FunctionChange]()
    counts = Counter[str](), Counter[str]()
    for before, after in _paired_bodies(Dataflows(old), Dataflows(new), old_name_of, function):
        old_nodes, new_nodes = _by_name(before), _by_name(after)
        if before:
            counts[0].update(new_name_of.get(before.nodes[n].op, before.nodes[n].op) for n in old_nodes.values())
            removed += [_named(before, number) for key, number in old_nodes.items() if key not in new_nodes]
        if after:
            counts[1].update(after.nodes[number].op for number in new_nodes.values())
            added += [_named(after, number) for key, number in new_nodes.items() if key not in old_nodes]
        if before and after:
            old_clusters, new_clusters = recorded_clusters(before), recorded_clusters(after)
            cluster_names = {c.name: f"{c.name} (new)" for c in new_clusters} | old_names(old_clusters, new_clusters)
            attrs = AttrComparer(Side(new_name_of, {}), Side({}, cluster_names), ignored)
            clusters += () if attrs.ignores("_XlaCluster") else cluster_changes(old_clusters, new_clusters)
            comparer = BodyComparer(before, after, attrs, new_name_of)
            changed += comparer.functions()
            changed += (
                c for key, n in new_nodes.items() if key in old_nodes for c in comparer.nodes(old_nodes[key], n)
            )
        elif flow := before or after:
            functions.append(FunctionChange(flow.name or "", "removed" if before else "added"))
    if function is None and old.signatures and new.signatures:
        changed += signature_changes(old, new)
    deltas = [
        OpDelta(op, counts[0][op], counts[1][op]) for op in counts[0] | counts[1] if counts[0][op] != counts[1][op]
    ]
    deltas.sort(key=lambda delta: (-abs(delta.new - delta.old), delta.op))
    renamed = sum(new_name != old_name for new_name, old_name in old_name_of.items())
    notes = [f"Functions paired although their names end in different numbers: {renamed:,}."] if renamed else []
    if any(len({node.name for node in graph.nodes}) < len(graph.nodes) for graph in (old, new)):
        notes.append("Some nodes share a name, and are paired in their order.")
    if old.producer != new.producer:
        notes.append(f"The producer went from {old.producer} to {new.producer}, which doesn't count as a difference.")
    return Diff(
        tuple(deltas), tuple(clusters), tuple(functions), tuple(added), tuple(removed), tuple(changed), tuple(notes)
    )


def _paired_bodies(
    old: Dataflows, new: Dataflows, old_name_of: dict[str, str], function: str | None
) -> Iterator[tuple[Dataflow | None, Dataflow | None]]:
    names: list[tuple[str | None, str | None]] = [
        (old_name_of.get(name), name) for name in sorted(new.graph.function_by_name)
    ]
    names += [(name, None) for name in sorted(old.graph.function_by_name.keys() - old_name_of.values())]
    if function is None:
        yield old[None], new[None]
    else:
        find_function(old.graph if function in old.graph.function_by_name else new.graph, function)
        names = [pair for pair in names if pair[1] == function] or [pair for pair in names if pair[0] == function]
    for old_name, new_name in names:
        yield None if old_name is None else old[old_name], None if new_name is None else new[new_name]


def _named(flow: Dataflow, number: int) -> NodeName:
    return NodeName(flow.nodes[number].name, flow.nodes[number].op, flow.name)


def _by_name(flow: Dataflow | None) -> dict[tuple[str, int], int]:
    """Nodes that share a name are paired in their order."""
    seen, numbers = Counter[str](), {}
    for number, node in enumerate(flow.nodes[: flow.arguments.start] if flow else ()):
        seen[node.name] += 1
        numbers[node.name, seen[node.name]] = number
    return numbers
