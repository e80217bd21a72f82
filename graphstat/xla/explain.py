"""Puts into words why a node is where it is, and what keeps two apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from graphstat.dataflow import shortest_path
from graphstat.errors import shorten
from graphstat.xla.groups import Group, resource_access
from graphstat.xla.reasons import Reason
from graphstat.xla.routes import Routes, stop_of
from graphstat.xla.work import WorkGraph, WorkNode

_WITH_OR_WITHOUT_EDGE = (Reason.DEADNESS, Reason.DEVICES, Reason.SCOPES)
_MAX_STOPS = 12  # in a message; the evidence has them all


@dataclass(frozen=True, slots=True)
class Explanation:
    reason: str
    message: str
    evidence: tuple[str, ...]
    """The nodes involved, in order."""
    advice: str | None = None
    notes: tuple[str, ...] = ()


def _explanation(reason: Reason, message: str, evidence: Iterable[WorkNode], advice: str = "") -> Explanation:
    return Explanation(reason.value, message, tuple(node.name for node in evidence), advice or reason.advice or None)


def explain_cluster(work: WorkGraph, cluster: str) -> Explanation:
    members = [node for node in work.nodes if node.cluster == cluster]
    return _explanation(Reason.CLUSTERED, f"{cluster} is a cluster, and these are its nodes.", members)


def explain_node(work: WorkGraph, node: WorkNode) -> Explanation:
    if node.verdict is None:
        return _explanation(Reason.CLUSTERED, f"{node.name} ({node.op}) is in {node.cluster}.", [node])
    reason = node.verdict.reason
    message = f"{node.name} ({node.op}) is unclustered: {node.verdict}."
    if reason is not Reason.TOO_SMALL or node.group is None:
        return Explanation(reason.value, message, (node.name, *node.verdict.evidence), reason.advice or None)
    members = [member for member in work.nodes if stop_of(member) is node.group]
    users = work.users()
    around = (other for member in members for other in member.sources + users[member])
    border = list(dict.fromkeys(_stop_name(other) for other in around if other.group is not node.group))
    message += f" It borders on {_listed(border, ', ')}." if border else ""
    return _explanation(reason, message, members)


def explain_pair(work: WorkGraph, first: WorkNode, second: WorkNode) -> Explanation:
    if first.cluster and first.cluster == second.cluster:
        return _explanation(Reason.SAME_CLUSTER, f"Both are in {first.cluster}.", [first, second])
    for node in (first, second):
        if stop_of(node) is node or stop_of(first) is stop_of(second):
            return explain_node(work, node)
    routes = Routes(work)
    if routes.edge(second, first) or routes.detour(second, first):
        first, second = second, first
    edge, detour = routes.edge(first, second), routes.detour(first, second)
    apart = f"{_stop_name(first)} and {_stop_name(second)} stay apart"
    if first.group and first.group is second.group:
        return _explanation(Reason.DIFFERS, f"{apart} in the file, but the prediction joins them.", [first, second])
    reason = first.group.obstacle(second.group) if first.group and second.group else None
    if first.group and second.group and reason and (edge or reason in _WITH_OR_WITHOUT_EDGE):
        detail, culprits = _obstacle(work, reason, first.group, second.group)
        message = f"{apart}, as {reason.label}: {detail}."
        message += f" There is also the path {_route(detour)}." if detour else ""
        return _explanation(reason, message, culprits or edge or detour or [first, second])
    if detour:
        causes = (node.verdict.reason for node in detour if node.verdict and stop_of(node) is node)
        advice = next((cause.advice for cause in causes if cause.advice), "")
        return _explanation(Reason.CYCLE, f"{apart}, as {Reason.CYCLE.label}: {_route(detour)}.", detour, advice)
    reason = Reason.DIFFERS if edge else Reason.UNCONNECTED
    return _explanation(reason, f"{apart}: {reason.label}.", edge or [first, second])


def _obstacle(work: WorkGraph, reason: Reason, first: Group, second: Group) -> tuple[str, list[WorkNode]]:
    """The particulars, and the nodes that are to blame if there are any."""
    if reason is Reason.DEADNESS:
        one, other = (shorten(group.condition.describe(), 300) for group in (first, second))
        return f"the first runs {_when(one)}, and the second {_when(other)}", []
    if reason is Reason.DEVICES:
        return f"{first.placement} and {second.placement}", []
    if reason is Reason.SCOPES:
        return f"{first.scope} and {second.scope}", []
    if reason is Reason.CROSS_DEVICE:
        source, reader = next(
            (source, reader)
            for reader in second.members
            for source in reader.sources
            if source.group and not all(source.group.placement.join(group.placement) for group in (first, second))
        )
        return f"{reader.name} needs {source.name} from {source.device}", [source, reader]
    graph = work.flow.graph
    writers = [node for node in first.members if resource_access(graph, node) in ("write", "update")]
    readers = [node for node in second.members if resource_access(graph, node) in ("read", "update")]
    path = (shortest_path(readers, set(writers), lambda node: node.forward_sources) or [*readers, *writers])[::-1]
    return f"{path[-1].name} ({path[-1].op}) comes after {path[0].name} ({path[0].op})", path


def _when(condition: str) -> str:
    return condition if condition in ("always", "never") else f"when {condition}"


def _stop_name(node: WorkNode) -> str:
    return node.cluster or (f"{node.name} ({node.verdict.reason.label})" if node.verdict else node.name)


def _route(nodes: list[WorkNode]) -> str:
    return _listed([_stop_name(next(stop)) for _, stop in groupby(nodes, key=stop_of)], " -> ")


def _listed(names: list[str], separator: str) -> str:
    if len(names) > _MAX_STOPS:
        names = [*names[: _MAX_STOPS - 2], f"({len(names) - _MAX_STOPS + 1:,} more)", names[-1]]
    return separator.join(names)
