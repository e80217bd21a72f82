"""Puts into words why a node is where it is, and what keeps two apart."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise

from graphstat.analyses.clusters.conditions import ALWAYS, NEVER, Condition, describe
from graphstat.analyses.clusters.groups import READS, WRITES, Group, resource_access
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Reason
from graphstat.diagnostics import Diagnosed, Diagnostic
from graphstat.errors import shorten
from graphstat.graph import walks
from graphstat.ops.families import ENTERS, EXITS

_WITH_OR_WITHOUT_EDGE = (Reason.DEADNESS, Reason.DEVICES, Reason.SCOPES)
_MAX_LISTED = 12  # in a message; the evidence has them all


@dataclass(frozen=True, slots=True)
class Explanation(Diagnosed):
    reason: str
    message: str
    evidence: tuple[str, ...]
    """The nodes involved, in order."""
    advice: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


class Explainer:
    """Nodes are given by their numbers in the prediction's dataflow."""

    def __init__(self, prediction: Prediction) -> None:
        self._prediction = prediction
        self._flow = prediction.flow
        self._names = [node.name for node in prediction.flow.nodes]
        self._groups = list(map(prediction.group_of.get, self._names))
        self._clusters = prediction.clusters_by_number()

    def cluster(self, name: str) -> Explanation:
        members = [number for number, cluster in enumerate(self._clusters) if cluster == name]
        return self._explanation(Reason.CLUSTERED, f"{name} is a cluster, and these are its nodes.", members)

    def node(self, number: int) -> Explanation:
        flow, group = self._flow, self._groups[number]
        if cluster := self._clusters[number]:
            return self._explanation(Reason.CLUSTERED, f"{self._with_op(number)} is in {cluster}.", [number])
        exclusion = self._prediction.exclusions[self._names[number]]
        reason, message = exclusion.reason, f"{self._with_op(number)} is unclustered: {exclusion}."
        if reason is not Reason.TOO_SMALL:
            evidence = self._names[number], *exclusion.evidence
            return Explanation(reason.value, message, evidence, exclusion.advice or None)
        members = [other for other in range(len(flow.nodes)) if unit_of(self._prediction, other) is group]
        neighbours = (other for member in members for other in flow.predecessors[member] + flow.successors[member])
        if border := dict.fromkeys(self._unit_name(other) for other in neighbours if self._groups[other] is not group):
            message += f" It borders on {_listed(list(border), ', ')}."
        return self._explanation(reason, message, members)

    def pair(self, first: int, second: int) -> Explanation:
        cluster = self._clusters[first]
        if cluster and cluster == self._clusters[second]:
            return self._explanation(Reason.SAME_CLUSTER, f"Both are in {cluster}.", [first, second])
        units = [unit_of(self._prediction, number) for number in (first, second)]
        for number, unit in zip((first, second), units, strict=True):
            if unit == number or units[0] is units[1]:
                return self.node(number)
        routes = Routes(self._prediction)
        if routes.edge(second, first) or routes.indirect_path(second, first):
            first, second = second, first
        return self._apart(first, second, routes.edge(first, second), routes.indirect_path(first, second))

    def _apart(self, first: int, second: int, edge: list[int], indirect: list[int]) -> Explanation:
        apart = f"{self._unit_name(first)} and {self._unit_name(second)} stay apart"
        earlier, later = self._groups[first], self._groups[second]
        if earlier and earlier is later:
            message = f"{apart} in the file, but the prediction joins them."
            return self._explanation(Reason.DIFFERS, message, [first, second])
        if {self._clusters[first], self._clusters[second]} & self._flow.graph.function_by_name.keys():
            message = f"{apart}, as a marked function is {Reason.MUST_COMPILE.label}."
            return self._explanation(Reason.MUST_COMPILE, message, edge or indirect or [first, second])
        reason = earlier.obstacle(later) if earlier and later else None
        if earlier and later and reason and (edge or reason in _WITH_OR_WITHOUT_EDGE):
            particulars, culprits = self._obstacle(reason, earlier, later)
            message = f"{apart}, as {reason.label}: {particulars}."
            message += f" There is also the path {self._route(indirect)}." if indirect else ""
            return self._explanation(reason, message, culprits or edge or indirect or [first, second])
        if indirect:
            lone = [self._names[number] for number in indirect if unit_of(self._prediction, number) == number]
            advice = next(filter(None, (self._prediction.exclusions[name].advice for name in lone)), "")
            message = f"{apart}, as {Reason.CYCLE.label}: {self._route(indirect)}."
            return self._explanation(Reason.CYCLE, message, indirect, advice)
        reason = Reason.DIFFERS if edge else Reason.UNCONNECTED
        return self._explanation(reason, f"{apart}: {reason.label}.", edge or [first, second])

    def _obstacle(self, reason: Reason, first: Group, second: Group) -> tuple[str, list[int]]:
        """The particulars, and the nodes that are to blame if there are any."""
        if reason is Reason.DEADNESS:
            return f"the first runs {_when(first.condition)}, and the second {_when(second.condition)}", []
        if reason is Reason.SCOPES:
            return f"{first.scope} and {second.scope}", []
        if reason is Reason.RESOURCE_ORDER:
            path = self._write_to_read(first, second)
            return f"{self._with_op(path[-1])} comes after {self._with_op(path[0])}", path
        for consumer in self._members(second) if reason is Reason.CROSS_DEVICE else ():
            for source in self._flow.predecessors[consumer]:
                group = self._groups[source]
                if group and not (group.placement.join(first.placement) and group.placement.join(second.placement)):
                    device = self._prediction.device_of(source)
                    return f"{self._names[consumer]} needs {self._names[source]} from {device}", [source, consumer]
        return f"{first.placement} and {second.placement}", []

    def _write_to_read(self, first: Group, second: Group) -> list[int]:
        flow = self._flow
        accesses = [resource_access(flow.graph, node) for node in flow.nodes]
        writers = [number for number in self._members(first) if accesses[number] in WRITES]
        readers = [number for number in self._members(second) if accesses[number] in READS]
        any_reader = -1
        backwards = [(any_reader, reader) for reader in readers]
        backwards += [(n, source) for n, sources in enumerate(flow.forward_predecessors) for source in sources]
        path = walks.shortest_path(walks.digraph([any_reader], backwards), any_reader, set(writers))
        return (path[1:] or [*readers, *writers])[::-1]

    def _members(self, group: Group) -> list[int]:
        return [number for number, own in enumerate(self._groups) if own is group]

    def _explanation(self, reason: Reason, message: str, evidence: Iterable[int], advice: str = "") -> Explanation:
        names = tuple(self._names[number] for number in evidence)
        return Explanation(reason.value, message, names, advice or reason.advice or None)

    def _with_op(self, number: int) -> str:
        return f"{self._names[number]} ({self._flow.nodes[number].op})"

    def _unit_name(self, number: int) -> str:
        name = self._names[number]
        return self._clusters[number] or f"{name} ({self._prediction.exclusions[name].reason.label})"

    def _route(self, numbers: list[int]) -> str:
        visits = groupby(numbers, key=lambda number: unit_of(self._prediction, number))
        return _listed([self._unit_name(next(visit)) for _, visit in visits], " -> ")


def _when(condition: Condition) -> str:
    words = shorten(describe(condition), 300)
    return words if condition in (ALWAYS, NEVER) else f"when {words}"


def _listed(names: list[str], separator: str) -> str:
    if len(names) > _MAX_LISTED:
        names = [*names[: _MAX_LISTED - 2], f"({len(names) - _MAX_LISTED + 1:,} more)", names[-1]]
    return separator.join(names)


def reason_apart(prediction: Prediction, source: int, target: int) -> Reason:
    """For an edge from one cluster to another. It is quicker than `Explainer.pair`, as it looks for no path."""
    names = prediction.flow.nodes[source].name, prediction.flow.nodes[target].name
    if any(prediction.cluster_of[name] in prediction.flow.graph.function_by_name for name in names):
        return Reason.MUST_COMPILE
    earlier, later = map(prediction.group_of.get, names)
    if earlier is later or not (earlier and later):
        return Reason.DIFFERS
    return earlier.obstacle(later) or Reason.CYCLE


def unit_of(prediction: Prediction, number: int) -> Hashable:
    """The name of the node's cluster, its group, or its own number."""
    name = prediction.flow.nodes[number].name
    if name in prediction.cluster_of:
        return prediction.cluster_of[name]
    return prediction.group_of[name] if prediction.exclusions[name].reason is Reason.TOO_SMALL else number


class Routes:
    """Paths on which a cluster, a group that is too small, or any other node is one unit."""

    def __init__(self, prediction: Prediction) -> None:
        flow = prediction.flow
        self.units = units = [unit_of(prediction, number) for number in range(len(flow.nodes))]
        self._edges: dict[tuple[Hashable, Hashable], tuple[int, int]] = {}
        """For two units, the first edge between their nodes."""
        for number, sources in enumerate(flow.forward_predecessors):
            for source in sources:
                if units[source] != units[number]:
                    self._edges.setdefault((units[source], units[number]), (source, number))
        # No result leaves a loop before all its inputs have entered.
        for number, frame in prediction.frames().items():
            if flow.nodes[number].op in ENTERS:
                self._edges[number, frame] = number, number
            elif flow.nodes[number].op in EXITS:
                self._edges[frame, number] = number, number

    def edge(self, start: int, end: int) -> list[int]:
        return list(self._edges.get((self.units[start], self.units[end]), ()))

    def indirect_path(self, start: int, end: int) -> list[int]:
        """The nodes at which a path through other units arrives and leaves. It passes a lone node if any does."""
        first, last = self.units[start], self.units[end]
        # A vertex is a unit, and whether the path to it has passed a lone node.
        edges = [
            ((source, has_passed), (target, has_passed or isinstance(target, int)))
            for source, target in self._edges
            if (source, target) != (first, last)
            for has_passed in (False, True)
        ]
        graph = walks.digraph([(first, False)], edges)
        for has_passed in (True, False):
            if path := walks.shortest_path(graph, (first, False), {(last, has_passed)}):
                hops = pairwise(unit for unit, _ in path)
                return list(dict.fromkeys(number for hop in hops for number in self._edges[hop]))
        return []
