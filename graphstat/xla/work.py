"""The graph that the passes change. Unlike a Graph, it is mutable, placed, and known to be sound."""

import heapq
import itertools
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from graphstat.dataflow import Dataflow
from graphstat.errors import GraphstatError, shorten
from graphstat.model.dtypes import DType
from graphstat.model.graph import Node
from graphstat.registry.families import MERGES, NEXT_ITERATIONS
from graphstat.registry.ports import Ports
from graphstat.xla.devices import Device, place
from graphstat.xla.reasons import Verdict

if TYPE_CHECKING:
    from graphstat.xla.groups import Group


@dataclass(slots=True, eq=False, repr=False)
class WorkNode:
    name: str
    op: str
    node: Node
    """For its attrs. Its name, inputs and device may be out of date."""
    ports: Ports
    device: Device
    inputs: list[tuple["WorkNode", int]] = field(default_factory=list)
    controls: list["WorkNode"] = field(default_factory=list)
    cluster: str | None = None
    verdict: Verdict | None = None
    """Why it is in no cluster."""
    group: "Group | None" = None
    origin: str | None = None
    """For a node that a pass added, the node of the file that it comes from."""
    added_by: str | None = None
    is_implied: bool = False
    """An argument or a result of a function, which the file doesn't list as a node."""

    @property
    def sources(self) -> list["WorkNode"]:
        """Once for each edge, data first."""
        return [source for source, _ in self.inputs] + self.controls

    @property
    def forward_sources(self) -> list["WorkNode"]:
        if self.op in MERGES:
            return [source for source in self.sources if source.op not in NEXT_ITERATIONS]
        return self.sources

    def output_dtype(self, port: int) -> DType:
        dtypes = self.ports.outputs.dtypes or ()
        return dtypes[port] if port < len(dtypes) else DType(None)

    def handles(self, dtype: str) -> bool:
        return any(item.name == dtype for side in self.ports for item in side.dtypes or ())

    def copy(self, name: str, added_by: str) -> "WorkNode":
        copy = replace(self, name=name, origin=self.origin or self.name, added_by=added_by)
        copy.inputs, copy.controls = self.inputs.copy(), self.controls.copy()
        return copy

    def leave_cluster(self, verdict: Verdict) -> None:
        self.cluster, self.verdict = None, verdict


class WorkGraph:
    def __init__(self, flow: Dataflow, target: str) -> None:
        _require_sound(flow)
        self.flow, self.target = flow, target
        self.successor_of: dict[str, WorkNode] = {}
        """For each node that a pass removed, the node that took its place."""
        nodes = [self.new_node(node, place(node, target)) for node in flow.nodes]
        for node, inputs, controls in zip(nodes, flow.inputs, flow.controls, strict=True):
            node.inputs = [(nodes[output[0]], output[1] or 0) for output in inputs if output]
            node.controls = [nodes[number] for number in dict.fromkeys(controls)]
        body, arguments = nodes[: flow.arguments.start], nodes[flow.arguments.start :]
        results = []
        for position, output in enumerate(filter(None, flow.returns)):
            source = nodes[output[0]]
            results.append(self.new_node(Node(f"_retval_{position}", "_Retval", (), "", {}), source.device))
            results[-1].inputs = [(source, output[1] or 0)]
        for node in arguments + results:
            node.is_implied = True
        self.nodes = arguments + body + results
        self._names = set(flow.index)
        self.sort()

    def new_node(self, node: Node, device: Device) -> WorkNode:
        return WorkNode(node.name, node.op, node, self.flow.catalog.ports(node), device)

    def claim_name(self, wanted: str) -> str:
        spellings = (f"{wanted}_{number}" if number else wanted for number in itertools.count())
        name = next(name for name in spellings if name not in self._names)
        self._names.add(name)
        return name

    def sort(self) -> None:
        """Puts nodes and edges in the order of TensorFlow's importer, which decides ties in the passes.

        That is the order of the list, except that a node waits for its inputs.
        """
        position = {node: number for number, node in enumerate(self.nodes)}
        waiting = []
        followers: list[list[int]] = [[] for _ in self.nodes]
        for number, node in enumerate(self.nodes):
            if len(node.controls) > 1:
                node.controls.sort(key=lambda source: source.name)
            sources = node.forward_sources
            waiting.append(len(sources))
            for source in sources:
                followers[position[source]].append(number)
        ready = [number for number, count in enumerate(waiting) if not count]
        ordered = []
        while ready:
            number = heapq.heappop(ready)
            ordered.append(self.nodes[number])
            for follower in followers[number]:
                waiting[follower] -= 1
                if not waiting[follower]:
                    heapq.heappush(ready, follower)
        self.nodes = ordered

    def to_dataflow(self) -> Dataflow:
        """As the passes left it."""
        nodes = []
        for node in self.nodes:
            inputs = [
                *(f"{source.name}:{port}" for source, port in node.inputs),
                *(f"^{c.name}" for c in node.controls),
            ]
            nodes.append(replace(node.node, name=node.name, inputs=tuple(inputs)))
        return Dataflow(replace(self.flow.graph, nodes=tuple(nodes)), None, self.flow.catalog)

    def users(self) -> dict[WorkNode, list[WorkNode]]:
        """Once for each edge, data or control."""
        users: dict[WorkNode, list[WorkNode]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for source in node.sources:
                users[source].append(node)
        return users


def unpredictable(problem: str) -> GraphstatError:
    return GraphstatError(
        f"Can't predict clusters, as TensorFlow would refuse this graph: {problem}. graphstat check lists its faults."
    )


def _require_sound(flow: Dataflow) -> None:
    body = flow.nodes[: flow.arguments.start]
    if flow.missing:
        reader, written = flow.missing[0]
        raise unpredictable(f"the input {shorten(written)} of {shorten(flow.nodes[reader].name)} is missing")
    if repeated := next((node for number, node in enumerate(body) if flow.index[node.name] != number), None):
        raise unpredictable(f"two nodes are named {shorten(repeated.name)}")
    if flow.cycles:
        names = [flow.nodes[number].name for number in flow.cycles[0]]
        raise unpredictable(f"it has a cycle, {shorten(' -> '.join([*names, names[0]]), 300)}")
