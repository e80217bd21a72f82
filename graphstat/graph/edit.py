"""The one way to change a graph: collect the changes in an Editor, and get a new Dataflow from it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from graphstat.graph.dataflow import Dataflow, Edges, Output
from graphstat.model.graph import Node, Origin


class Editor:
    """Nodes keep their numbers while it works, and new ones come last. The Dataflow that it starts from is unchanged.

    The result is a main graph. If it starts from a function, the arguments become its `_Arg` nodes.
    """

    def __init__(self, flow: Dataflow) -> None:
        self._flow = flow
        self.nodes = list(flow.nodes)
        self.inputs = list(flow.inputs)
        self.controls = list(flow.controls)
        self._operations = list(flow.operations)
        self._new_names: set[str] = set()
        self._removed: set[int] = set()
        # The nodes whose inputs must be spelled anew. A function spells them in its own way.
        self._rewired = set(range(len(flow.nodes)) if flow.function else ())

    def unused_name(self, wanted: str) -> str:
        names = (f"{wanted}_{suffix}" if suffix else wanted for suffix in count())
        name = next(name for name in names if name not in self._flow.index and name not in self._new_names)
        self._new_names.add(name)
        return name

    def add(self, node: Node, inputs: Sequence[Output | None] = (), controls: Sequence[int] = ()) -> int:
        """The node's number. Its name must be unused, and its own `inputs` are ignored."""
        self.nodes.append(node)
        self._operations.append(self._flow.catalog.operation(node))
        self.inputs.append(inputs)
        self.controls.append(controls)
        self._rewired.add(len(self.nodes) - 1)
        return len(self.nodes) - 1

    def origin(self, number: int, added_by: str) -> Origin:
        """For a new node that is made from this one."""
        return Origin(self.nodes[number].name_in_file, added_by)

    def copy(self, number: int, suffix: str, added_by: str) -> int:
        """The copy has the same inputs, and no consumer."""
        node = self.nodes[number]
        copy = replace(node, name=self.unused_name(node.name + suffix), origin=self.origin(number, added_by))
        return self.add(copy, self.inputs[number], self.controls[number])

    def put(self, number: int, node: Node) -> None:
        """Another node, with no inputs, takes this one's place and keeps its consumers."""
        self.nodes[number] = node
        self._operations[number] = self._flow.catalog.operation(node)
        self.inputs[number] = self.controls[number] = ()
        self._rewired.update(self._flow.successors[number], [number])

    def set_source(self, number: int, slot: int, source: int) -> None:
        """One input is taken from the same port of another node."""
        self.inputs[number] = inputs = list(self.inputs[number])
        old = inputs[slot]
        inputs[slot] = source, old[1] if old else 0
        self._rewired.add(number)

    def set_controls(self, number: int, sources: Iterable[int]) -> None:
        """They are kept as TensorFlow keeps them: each once, in the order of their names."""
        controls = sorted(dict.fromkeys(sources), key=lambda source: self.nodes[source].name)
        if controls != self.controls[number]:
            self.controls[number] = controls
            self._rewired.add(number)

    def replace_nodes(self, new_of: dict[int, int]) -> None:
        """Each old node is removed, and its consumers get the same ports of the new one."""
        for number, (inputs, controls) in enumerate(zip(self.inputs, self.controls, strict=True)):
            for slot, output in enumerate(inputs):
                if output and output[0] in new_of:
                    self.set_source(number, slot, new_of[output[0]])
            if not new_of.keys().isdisjoint(controls):
                self.set_controls(number, [new_of.get(source, source) for source in controls])
        self.remove(new_of)

    def remove(self, numbers: Iterable[int]) -> None:
        """No node that stays may still use them."""
        self._removed.update(numbers)

    def finish(self, order: Sequence[int] | None = None) -> Dataflow:
        """With the nodes in this order, or else by number."""
        kept = [number for number in order or range(len(self.nodes)) if number not in self._removed]
        nodes, inputs, controls = self.nodes.copy(), self.inputs, self.controls
        for number in self._rewired - self._removed:
            nodes[number] = replace(nodes[number], inputs=self._spelled_inputs(number))
        unedited = [edge for edge in self._flow.missing if self.nodes[edge[0]] is self._flow.nodes[edge[0]]]
        missing = [edge for edge in unedited if edge[0] not in self._removed]
        if kept != list(range(len(nodes))):
            new = dict(zip(kept, count()))
            nodes = [nodes[old] for old in kept]
            inputs = [[output and (new[output[0]], output[1]) for output in inputs[old]] for old in kept]
            controls = [[new[source] for source in controls[old]] if controls[old] else () for old in kept]
            missing = [(new[old], written) for old, written in missing]
        graph = replace(self._flow.graph, nodes=tuple(nodes))
        flow = Dataflow(graph, None, self._flow.catalog, Edges(inputs, controls, missing))
        flow.operations = list(map(self._operations.__getitem__, kept))
        return flow

    def _spelled_inputs(self, number: int) -> tuple[str, ...]:
        written = [name for name in self.nodes[number].inputs if not name.startswith("^")]
        data = [
            written[slot] if output is None else self.nodes[output[0]].name + (f":{output[1]}" if output[1] else "")
            for slot, output in enumerate(self.inputs[number])
        ]
        return *data, *(f"^{self.nodes[source].name}" for source in self.controls[number])


def in_order(flow: Dataflow) -> Dataflow:
    """The same main graph, with each node's number its place in `order`."""
    return flow if flow.order == list(range(len(flow.nodes))) else Editor(flow).finish(flow.order)
