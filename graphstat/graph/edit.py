"""The one way to change a graph: collect the changes in an Editor, and get a new Dataflow from it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from graphstat.graph import walks
from graphstat.graph.dataflow import Dataflow, Edges, Output
from graphstat.ir.attrs import AttrValue
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Function, Node, Origin, Rewrite, TensorRef
from graphstat.ops.families import SWITCHES


class Redirect(NamedTuple):
    """What the consumers of a node get in its place."""

    outputs: Sequence[Output | None]
    """By port."""
    done: Sequence[int]
    """For those that waited for it."""
    waits: Sequence[int] = ()
    """Those that read it also wait for these."""


class Editor:
    """Nodes keep their numbers while it works, and new ones come last. The Dataflow it starts from is unchanged."""

    def __init__(self, flow: Dataflow) -> None:
        self.flow = flow
        self.nodes = list(flow.nodes)
        self.operations = list(flow.operations)
        self.inputs = list(flow.inputs)
        self.controls = list(flow.controls)
        self.removed: set[int] = set()
        self.rewrites: dict[str, Rewrite] = {}
        self._origins: dict[int, Origin] = {}
        self._redirects: dict[int, Redirect] = {}
        self._new_names: dict[str, int] = {}
        """For each, the last number that was put after it to make another name."""
        self._rewired: set[int] = set()
        """The nodes whose inputs must be spelled anew."""

    def unused_name(self, wanted: str) -> str:
        name = wanted
        while name in self.flow.index or name in self._new_names:
            self._new_names[wanted] = self._new_names.get(wanted, 0) + 1
            name = f"{wanted}_{self._new_names[wanted]}"
        self._new_names[name] = 0
        return name

    def dtype(self, output: Output | None) -> DType:
        dtypes = self.operations[output[0]].ports.outputs.dtypes if output else None
        if output and dtypes and (output[1] or 0) < len(dtypes):
            return dtypes[output[1] or 0]
        return self.flow.output_dtype(output if output and output[0] < len(self.flow.nodes) else None)

    def add(
        self, node: Node, origin: Origin, inputs: Sequence[Output | None] = (), controls: Sequence[int] = ()
    ) -> int:
        """The node's number. Its name must be unused. Of its own `inputs`, only those that name no node are used."""
        self._origins[len(self.nodes)] = origin
        self.nodes.append(node)
        self.operations.append(self.flow.catalog.operation(node))
        self.inputs.append(inputs)
        self.controls.append(controls)
        self._rewired.add(len(self.nodes) - 1)
        return len(self.nodes) - 1

    def add_beside(
        self,
        number: int,
        suffix: str,
        op: str,
        inputs: Sequence[Output | None] = (),
        controls: Sequence[int] = (),
        **attrs: AttrValue,
    ) -> int:
        """A new node in the scope of this one, and on its device."""
        node = self.nodes[number]
        added = Node(self.unused_name(f"{node.name}/{suffix}"), op, (), node.device, attrs)
        return self.add(added, self.origin(number), inputs, controls)

    def control_anchor(self, output: Output) -> int:
        """A node that runs just when this output is alive. To wait for a Switch would say nothing of the branch."""
        source, port = output
        if self.nodes[source].kind not in SWITCHES:
            return source
        return self.add_beside(source, f"output_{port}", "Identity", [output], T=self.dtype(output))

    def origin(self, number: int) -> Origin:
        return self._origins.get(number) or origin_of(self.flow, number)

    def origin_in_pass(self, number: int, added_by: str) -> Origin:
        """For a node that a clustering pass makes from this one."""
        origin = self.origin(number)
        source = origin.added[0] if origin.added else self.nodes[number].name
        return origin._replace(added=(source, added_by))

    def copy(self, number: int, suffix: str, added_by: str) -> int:
        """The copy has the same inputs, and no consumer."""
        copy = replace(self.nodes[number], name=self.unused_name(self.nodes[number].name + suffix))
        return self.add(copy, self.origin_in_pass(number, added_by), self.inputs[number], self.controls[number])

    def put(self, number: int, node: Node, inputs: Sequence[Output | None] = (), controls: Sequence[int] = ()) -> None:
        """Another node takes this one's place, and keeps its origin and its consumers."""
        if node.name != self.nodes[number].name:
            self._rewired.update(self.flow.successors[number])
        self.nodes[number], self.operations[number] = node, self.flow.catalog.operation(node)
        self.inputs[number], self.controls[number] = inputs, list(dict.fromkeys(controls))
        self._rewired.add(number)

    def set_input(self, number: int, slot: int, output: Output | None) -> None:
        self.inputs[number] = inputs = list(self.inputs[number])
        inputs[slot] = output
        self._rewired.add(number)

    def set_source(self, number: int, slot: int, source: int) -> None:
        """One input is taken from the same port of another node."""
        old = self.inputs[number][slot]
        self.set_input(number, slot, (source, old[1] if old else 0))

    def set_controls(self, number: int, sources: Iterable[int]) -> None:
        """They are kept as TensorFlow keeps them: each once, in the order of their names."""
        controls = sorted(dict.fromkeys(sources), key=lambda source: self.nodes[source].name)
        if controls != list(self.controls[number]):
            self.controls[number] = controls
            self._rewired.add(number)

    def redirect(self, number: int, redirect: Redirect) -> None:
        """The node is removed. Its consumers change when they are updated, at the latest by `finish`."""
        self._redirects[number] = redirect
        self.removed.add(number)

    def replace_node(self, old: int, new: int) -> None:
        """The old node is removed, and its consumers get the same ports of the new one."""
        ports = self.operations[new].ports.outputs.dtypes or self.flow.output_dtypes(old)
        self.redirect(old, Redirect([(new, port) for port in range(len(ports))], [new]))

    def remove(self, numbers: Iterable[int]) -> None:
        """No node that stays may still use them."""
        self.removed.update(numbers)

    def record(self, number: int, reason: str, successor: int | None = None) -> None:
        """What became of the node, for a user who asks about it."""
        name = self.nodes[number].name
        if self.flow.graph.rewrites.get(name) != Rewrite("unread"):  # which says more than that its NoOp went too
            self.rewrites[name] = Rewrite(reason, None if successor is None else self.nodes[successor].name)

    def update(self, number: int) -> None:
        """Applies the redirects so far to the node's inputs."""
        waits = [*self.controls[number]]
        is_changed = not self._redirects.keys().isdisjoint(waits)
        for slot, output in enumerate(self.inputs[number]):
            if output and output[0] in self._redirects:
                self.set_input(number, slot, self._current_output(output, waits))
                is_changed = True
        if is_changed and waits:
            self.set_controls(number, self._current_controls(waits))

    def _current_output(self, output: Output | None, waits: list[int]) -> Output | None:
        while output and (redirect := self._redirects.get(output[0])):
            waits += redirect.waits
            port = output[1] or 0
            output = redirect.outputs[port] if port < len(redirect.outputs) else None
        return output

    def _current_controls(self, sources: Sequence[int]) -> list[int]:
        redirects = self._redirects
        waited_for = walks.breadth_first(sources, lambda source: redirects[source].done if source in redirects else ())
        return [source for source in waited_for if source not in redirects]

    def finish(self) -> Dataflow:
        """A body of the same kind. The old one itself, if nothing has changed."""
        if not (self._rewired or self.removed):
            return self.flow
        return self.finish_as_graph() if self.flow.function is None else self._finish_function(self.flow.function)

    def finish_as_graph(self, order: Sequence[int] | None = None) -> Dataflow:
        """A main graph, with the nodes in this order or else by number. A function's arguments become `_Arg` nodes."""
        kept = self._kept(order or range(len(self.nodes)))
        nodes, inputs, controls = self.nodes.copy(), self.inputs, self.controls
        for number in kept if self.flow.function else self._rewired - self.removed:
            nodes[number] = self._finished(number, in_function=False)
        if kept != list(range(len(nodes))):
            new = dict(zip(kept, count()))
            nodes = [nodes[old] for old in kept]
            inputs = [[output and (new[output[0]], output[1]) for output in inputs[old]] for old in kept]
            controls = [[new[source] for source in controls[old]] if controls[old] else () for old in kept]
        graph = replace(self.flow.graph, nodes=tuple(nodes), rewrites={**self.flow.graph.rewrites, **self.rewrites})
        is_whole = not self.flow.missing and not any(None in inputs[new] for new in range(len(kept)))
        flow = Dataflow(graph, None, self.flow.catalog, Edges(inputs, controls, ()) if is_whole else None)
        flow.operations = list(map(self.operations.__getitem__, kept))
        return flow

    def _finish_function(self, function: Function) -> Dataflow:
        flow = self.flow
        kept = self._kept([number for number in range(len(self.nodes)) if number not in flow.arguments])
        nodes = [self._finished(number, in_function=True) for number in kept]
        must_run = [flow.index[name] for name in function.control_returns if name in flow.index]
        returns = dict(function.returns)
        for arg, output in zip(function.spec.outputs, flow.returns, strict=True):
            if output:
                returns[arg.name] = self._spelled(self._current_output(output, must_run), returns[arg.name], True)
        names = sorted(self.nodes[number].name for number in self._current_controls(must_run) if number in kept)
        edited = replace(function, nodes=tuple(nodes), returns=returns, control_returns=tuple(names))
        return Dataflow(flow.graph, edited, flow.catalog)

    def _kept(self, numbers: Iterable[int]) -> list[int]:
        kept = [number for number in numbers if number not in self.removed]
        for number in kept if self._redirects else ():
            self.update(number)
        return kept

    def _finished(self, number: int, *, in_function: bool) -> Node:
        """Several times quicker than `replace`."""
        node, inputs = self.nodes[number], self._spelled_inputs(number, in_function=in_function)
        unchanged = node.device, node.attrs, node.result_types, node.regions
        return Node(node.name, node.op, inputs, *unchanged, self.origin(number), node.common)

    def _spelled_inputs(self, number: int, *, in_function: bool) -> tuple[str, ...]:
        outputs, node = self.inputs[number], self.nodes[number]
        written = node.data_inputs + ["?"] * len(outputs)
        data = [self._spelled(output, written[slot], in_function) for slot, output in enumerate(outputs)]
        controls = [f"^{self.nodes[source].name}" for source in self.controls[number]]
        lost = [name for name in node.control_inputs if name[1:] not in self.flow.index] if self.flow.missing else []
        return *data, *controls, *lost

    def _spelled(self, output: Output | None, written: str, in_function: bool) -> str:
        if output is None:
            return written
        name, port = self.nodes[output[0]].name, output[1] or 0
        if not in_function or output[0] in self.flow.arguments or self.nodes[output[0]].result_types is not None:
            return f"{name}:{port}" if port else name
        for key, ports in self.operations[output[0]].ports.outputs.ranges.items():
            if port in ports:
                return f"{name}:{key}:{ports.index(port)}"
        return name + written.removeprefix(TensorRef.parse(written).node)  # the outputs of an unknown op


def origin_of(flow: Dataflow, number: int) -> Origin:
    return flow.nodes[number].origin or Origin(flow.nodes[number].name, flow.name)


def in_order(flow: Dataflow) -> Dataflow:
    """The same body as a main graph, with each node's number its place in `order`."""
    is_in_order = flow.function is None and flow.order == list(range(len(flow.nodes)))
    return flow if is_in_order else Editor(flow).finish_as_graph(flow.order)
