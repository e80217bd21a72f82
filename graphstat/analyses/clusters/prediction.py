"""What the passes work on: the graph as TensorFlow imports it, and where each of its nodes has ended up so far."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace

from graphstat.analyses.clusters.clustering import AddedNode, Cluster, Clustering, Unclustered, cluster_order
from graphstat.analyses.clusters.devices import Device, parse_device, place
from graphstat.analyses.clusters.groups import Group
from graphstat.analyses.clusters.reasons import Exclusion
from graphstat.errors import GraphstatError, shorten
from graphstat.formats.containers import container_of
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.edit import Editor, in_order
from graphstat.graph.frames import Frame, find_frames
from graphstat.ir.graph import Node
from graphstat.ops.ports import Operation


class Prediction:
    """A pass that edits the graph renumbers its nodes, so what is known of them is kept by name."""

    def __init__(self, flow: Dataflow, target: str, fetched: Sequence[str] = ()) -> None:
        """`fetched` names the nodes of a main graph whose results are returned."""
        if not (container := container_of(flow.graph)).holds_graph_def:
            raise GraphstatError(
                f"Clusters are predicted and explained for TensorFlow graphs, and not for {container.title}."
            )
        if fault := structural_fault(flow):
            raise _unpredictable(f"{fault}. graphstat check lists its faults")
        self.function = flow.name
        self.target = target
        self.implied: set[str] = set()
        """A function's arguments and results, which are nodes here but not in the file."""
        self.flow = self._imported(flow, fetched)
        """Its nodes are in the order of TensorFlow's importer, which decides ties in the passes."""
        self._start()

    def _start(self, compilable: Collection[str] = ()) -> None:
        self.marked_flow = self.flow
        """As it was when it was marked, before the later passes."""
        self.compilable = compilable
        """The nodes that are taken as ones that XLA compiles, whatever they are."""
        self.cluster_of: dict[str, str] = {}
        self.exclusions: dict[str, Exclusion] = {}
        """For each node that is in no cluster, why."""
        self.group_of: dict[str, Group] = {}
        self.replaced_by: dict[str, str] = {}
        """For each node that a pass removed, the node that took its place."""
        self.index_lengths: dict[str, int] = {}
        """For each node that a pass added to work out indices, how many it gives."""
        self._devices: dict[tuple[Operation, str], Device] = {}

    def again(self, flow: Dataflow, compilable: Collection[str]) -> "Prediction":
        """From a graph that is ready to be marked."""
        other = copy(self)
        other.flow = flow
        other._start(compilable)
        return other

    def _imported(self, flow: Dataflow, fetched: Sequence[str]) -> Dataflow:
        editor = Editor(flow)
        for number, controls in enumerate(flow.controls):
            if len(controls) > 1:
                editor.set_controls(number, controls)
        for number in flow.arguments:
            argument = flow.nodes[number]
            if flow.index[argument.name] != number:
                editor.put(number, replace(argument, name=editor.unused_name(argument.name)))
        numbers = [flow.index[name] for name in fetched if name in flow.index]
        returned = [(number, port) for number in numbers for port in range(len(flow.output_dtypes(number)))]
        for position, output in enumerate([*filter(None, flow.returns), *returned]):
            name = editor.unused_name(f"_retval_{position}")
            editor.add(Node(name, "_Retval", (), flow.nodes[output[0]].device, {}), editor.origin(output[0]), [output])
        self.implied = {node.name for node in editor.nodes[len(flow.body) :]}
        results = range(len(flow.nodes), len(editor.nodes))
        return in_order(editor.finish_as_graph([*flow.arguments, *range(len(flow.body)), *results]))

    def apply(self, editor: Editor) -> None:
        self.flow = in_order(editor.finish())

    def frames(self) -> dict[int, Frame]:
        try:
            return find_frames(self.flow)
        except GraphstatError as error:
            raise _unpredictable(str(error)) from None

    def device_of(self, number: int) -> Device:
        node = self.flow.nodes[number]
        if node.name in self.compilable:
            device = parse_device(node.device)
            return device if device.kind == "GPU" else Device(device.task, self.target.upper(), "0")
        key = self.flow.operations[number], node.device
        if key not in self._devices:
            self._devices[key] = place(node, self.target)
        return self._devices[key]

    def clusters_by_number(self) -> list[str | None]:
        return [self.cluster_of.get(node.name) for node in self.flow.nodes]

    def exclude(self, name: str, exclusion: Exclusion) -> None:
        self.cluster_of.pop(name, None)
        self.exclusions[name] = exclusion

    def clustering(self, stage: str) -> Clustering:
        members, cluster_of = defaultdict(list), {}
        unclustered, added = [], []
        for node in self.flow.nodes:
            if cluster := self.cluster_of.get(node.name):
                members[cluster].append(node)
                cluster_of[node.name] = cluster
            elif node.name not in self.implied:
                unclustered.append(Unclustered(node.name, node.op, self.exclusions[node.name].reason.value))
            if node.origin and node.origin.added:
                added.append(AddedNode(node.name, node.op, *node.origin.added))
        # A node that was replaced still answers to its name.
        cluster_of |= {old: cluster_of[new] for old, new in self.replaced_by.items() if new in cluster_of}
        return Clustering(
            source="predicted",
            clusters=tuple(Cluster.of(name, "xla", members[name]) for name in sorted(members, key=cluster_order)),
            unclustered=tuple(unclustered),
            cluster_of=cluster_of,
            function=self.function,
            target=self.target,
            stage=stage,
            added_nodes=tuple(added),
        )


def _unpredictable(problem: str) -> GraphstatError:
    return GraphstatError(f"Can't predict clusters, as TensorFlow would refuse this graph: {problem}.")


def structural_fault(flow: Dataflow) -> str | None:
    """What makes TensorFlow refuse the body, if anything."""
    if flow.missing:
        consumer, written = flow.missing[0]
        return f"the input {shorten(written)} of {shorten(flow.nodes[consumer].name)} is missing"
    if flow.repeated_names:
        return f"two nodes are named {shorten(flow.nodes[flow.repeated_names[0]].name)}"
    if flow.cycles:
        names = [flow.nodes[number].name for number in flow.cycles[0]]
        return f"it has a cycle, {shorten(' -> '.join([*names, names[0]]), 300)}"
    return None
