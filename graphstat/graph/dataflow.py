"""One body of nodes with its inputs resolved. Every analysis reads its edges from here."""

from collections.abc import Callable, Collection, Container, Iterator, Sequence
from functools import cached_property
from itertools import count
from operator import attrgetter
from typing import NamedTuple, TypeAlias, TypeVar

from graphstat.graph import walks
from graphstat.graph.lists import with_single_inputs
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Function, Graph, TensorRef, TensorType
from graphstat.ops.families import MERGES, NEXT_ITERATIONS
from graphstat.ops.ports import OpCatalog, Operation

Output: TypeAlias = tuple[int, int | None]
"""A node's number and one of its ports. The port is None where a named output can't be placed."""

T = TypeVar("T")
_UNKNOWN_DTYPE = DType(None)
_MAX_UNREAD_PORTS = 256  # so that one input with a huge port number claims little


class Edges(NamedTuple):
    """The first two lists are by node number."""

    inputs: Sequence[Sequence[Output | None]]
    """None for an input that names no node."""
    controls: Sequence[Sequence[int]]
    missing: Sequence[tuple[int, str]]
    """Each input that names no node: its consumer, and the input as written."""


class Dataflow:
    """A node is known by its number: its position in `nodes`, where a function's arguments come last.

    Of nodes that share a name, the first is the one that inputs refer to.
    """

    def __init__(self, graph: Graph, function: Function | None, catalog: OpCatalog, edges: Edges | None = None) -> None:
        """An editor gives the `edges`, since it knows them already."""
        self.graph = graph
        self.function = function
        self.catalog = catalog
        self.name = function.name if function else None
        self.body = with_single_inputs(function, catalog) if function else graph.nodes
        self.nodes = self.body + function.arguments if function else self.body
        self.arguments = range(len(self.body), len(self.nodes))
        self.inputs, self.controls, self.missing = edges or self._resolve_edges()

    @cached_property
    def index(self) -> dict[str, int]:
        """From a name to a number."""
        numbers = range(len(self.nodes) - 1, -1, -1)
        return dict(zip([node.name for node in reversed(self.nodes)], numbers, strict=True))

    @cached_property
    def repeated_names(self) -> list[int]:
        """The nodes whose name an earlier one has."""
        return [number for number, node in enumerate(self.body) if self.index[node.name] != number]

    @cached_property
    def _bare_names(self) -> dict[str, int]:
        """An argument may share its name with a node. The name alone then means the argument."""
        arguments = {self.nodes[number].name: number for number in self.arguments}
        return self.index | arguments if arguments else self.index

    def _resolve_edges(self) -> Edges:
        inputs, controls, missing = [], [], []
        find = self._bare_names.get
        for number, node in enumerate(self.nodes):
            outputs: list[Output | None] = []
            sources = []
            for written in node.inputs:
                if (source := find(written)) is not None:
                    outputs.append((source, 0))
                elif not written.startswith("^"):
                    outputs.append(self.resolve(written))
                    if outputs[-1] is None:
                        missing.append((number, written))
                elif (source := self.index.get(written[1:])) is not None:
                    sources.append(source)
                else:
                    missing.append((number, written))
            inputs.append(outputs)
            controls.append(sources or ())
        return Edges(inputs, controls, missing)

    def resolve(self, written: str) -> Output | None:
        """The tensor that a data input names."""
        name, port, output = TensorRef.parse(written)
        if self.function and output is None and name not in self._bare_names and ":" in name:
            name, _, output = name.rpartition(":")  # the index after the output's name may be left out
        source = (self._bare_names if output is None else self.index).get(name)
        if source is None or port is None:
            return None
        if output is None:
            return source, port
        ports = self.operations[source].ports.outputs.ranges.get(output, ())
        return source, ports[port] if port < len(ports) else None

    @cached_property
    def operations(self) -> list[Operation]:
        return list(map(self.catalog.operation, self.nodes))

    def per_operation(self, compute: Callable[["Dataflow", int], T]) -> list[T]:
        """A result for each node, computed once for all that share an Operation."""
        keys = self.operation_keys
        results = {key: compute(self, number) for key, number in dict(zip(keys, count())).items()}
        return list(map(results.__getitem__, keys))

    @cached_property
    def operation_keys(self) -> list[Operation | int]:
        """An argument has facts from its function, and an unknown op from its consumers, so neither is shared."""
        shared = [each if each.ports.outputs.dtypes is not None else n for n, each in enumerate(self.operations)]
        return [*shared[: len(self.body)], *self.arguments]

    @cached_property
    def ops(self) -> set[str]:
        """As the file spells them."""
        return set(map(attrgetter("op"), self.nodes))

    @cached_property
    def kinds(self) -> set[str]:
        return set(self._kinds_by_number)

    @cached_property
    def _kinds_by_number(self) -> list[str]:
        return [node.kind for node in self.nodes]

    def numbers_of(self, kinds: Collection[str]) -> list[int]:
        """The nodes of these kinds."""
        if self.kinds.isdisjoint(kinds):
            return []
        return [number for number, kind in enumerate(self._kinds_by_number) if kind in kinds]

    @cached_property
    def returns(self) -> list[Output | None]:
        """The tensor behind each of a function's outputs."""
        function = self.function
        return [self.resolve(function.returns.get(arg.name, "")) for arg in function.spec.outputs] if function else []

    @cached_property
    def consumers(self) -> list[list[tuple[int, int]]]:
        """For each node, the data edges that leave it: the consumer, and which of its inputs."""
        consumers: list[list[tuple[int, int]]] = [[] for _ in self.nodes]
        for number, inputs in enumerate(self.inputs):
            for slot, output in enumerate(inputs):
                if output:
                    consumers[output[0]].append((number, slot))
        return consumers

    @cached_property
    def predecessors(self) -> list[list[int]]:
        """Once for each edge: data first, then control."""
        predecessors = []
        for inputs, controls in zip(self.inputs, self.controls, strict=True):
            sources = []
            for output in inputs:
                if output:
                    sources.append(output[0])
            sources += controls
            predecessors.append(sources)
        return predecessors

    @cached_property
    def successors(self) -> list[list[int]]:
        successors: list[list[int]] = [[] for _ in self.nodes]
        for number, sources in enumerate(self.predecessors):
            for source in sources:
                successors[source].append(number)
        return successors

    def is_back_edge(self, source: int, target: int) -> bool:
        """The one kind of edge that may close a cycle: into the next turn of a loop."""
        return self.nodes[target].kind in MERGES and self.nodes[source].kind in NEXT_ITERATIONS

    @cached_property
    def back_edges(self) -> list[tuple[int, int]]:
        merges = self.numbers_of(MERGES)
        edges = ((source, merge) for merge in merges for source in self.predecessors[merge])
        return [edge for edge in edges if self.is_back_edge(*edge)]

    @cached_property
    def forward_predecessors(self) -> list[list[int]]:
        """Without the back edges."""
        predecessors = self.predecessors.copy()
        for back, merge in self.back_edges:
            predecessors[merge] = [source for source in predecessors[merge] if source != back]
        return predecessors

    @cached_property
    def digraph(self) -> "walks.DiGraph[int]":
        """Every edge, for the walks."""
        edges = [(source, number) for number, sources in enumerate(self.predecessors) for source in sources]
        return walks.digraph(range(len(self.nodes)), edges)

    @cached_property
    def data_digraph(self) -> "walks.DiGraph[int]":
        edges = [(output[0], number) for number, inputs in enumerate(self.inputs) for output in inputs if output]
        return walks.digraph(range(len(self.nodes)), edges)

    @property
    def forward_digraph(self) -> "walks.DiGraph[int]":
        return walks.without(self.digraph, edges=self.back_edges)

    @cached_property
    def _acyclic_order(self) -> list[int]:
        return walks.topological_order(self.forward_predecessors)

    @cached_property
    def order(self) -> list[int]:
        """As in the file, except that a node waits for its inputs. What a true cycle holds up comes last."""
        if not self.cycles:
            return self._acyclic_order
        return self._acyclic_order + sorted(set(range(len(self.nodes))).difference(self._acyclic_order))

    @cached_property
    def cycles(self) -> list[list[int]]:
        """True cycles, which no back edge explains: one from each set of nodes that all lead to each other."""
        return [] if len(self._acyclic_order) == len(self.nodes) else walks.cycles(self.forward_digraph)

    @cached_property
    def depths(self) -> list[int]:
        """For each node, the number of nodes on the longest chain that ends with it."""
        depths = [0] * len(self.nodes)
        for number in self.order:
            sources = self.forward_predecessors[number]
            depths[number] = 1 + max(map(depths.__getitem__, sources)) if sources else 1
        return depths

    def output_dtypes(self, number: int) -> tuple[DType, ...]:
        dtypes = self.operations[number].ports.outputs.dtypes
        return self._dtypes_as_consumed(number) if dtypes is None else dtypes

    def output_dtype(self, output: Output | None) -> DType:
        if output is None or output[1] is None:
            return _UNKNOWN_DTYPE
        dtypes = self.output_dtypes(output[0])
        return dtypes[output[1]] if output[1] < len(dtypes) else _UNKNOWN_DTYPE

    def _dtypes_as_consumed(self, number: int) -> tuple[DType, ...]:
        """For an op with no known signature: as many outputs as the file shows, of the types that consumers take."""
        consumed: dict[int, DType] = {}
        for consumer, slot in self.consumers[number]:
            port = self.input_port(consumer, slot)
            wanted = self.operations[consumer].ports.inputs.dtypes or ()
            if consumed.get(port, _UNKNOWN_DTYPE).name is None:
                consumed[port] = wanted[slot] if slot < len(wanted) else _UNKNOWN_DTYPE
        recorded = self.nodes[number].attrs.get("_output_shapes")
        read = min(1 + max(consumed, default=-1), len(consumed) + _MAX_UNREAD_PORTS)
        count = max(read, len(recorded) if isinstance(recorded, tuple) else 1)
        return tuple(consumed.get(port, _UNKNOWN_DTYPE) for port in range(count))

    def input_port(self, number: int, slot: int) -> int:
        """Which of its source's outputs an input is. The first, if that is unknown."""
        output = self.inputs[number][slot]
        return (output and output[1]) or 0

    def data_inputs(self, number: int) -> Iterator[tuple[int, int]]:
        """The source and the port of each input that names a node."""
        return ((output[0], output[1] or 0) for output in self.inputs[number] if output)

    def behind(self, output: Output, kinds: Container[str]) -> Output:
        """The tensor that a value comes from, past the nodes of these kinds, which only hand on their first input."""
        for _ in self.nodes:  # a cycle must end too
            first = next(iter(self.inputs[output[0]]), None)
            if first is None or self.nodes[output[0]].kind not in kinds:
                break
            output = first
        return output

    def input_names(self, number: int) -> tuple[list[str], list[str]]:
        """The tensors that a node reads, each in one spelling, and the nodes that it waits for."""
        data = self.nodes[number].data_inputs
        for slot, output in enumerate(self.inputs[number]):
            if output and output[1] is not None:
                data[slot] = self.tensor_name(output)
            elif ":" not in data[slot]:
                data[slot] += ":0"
        return data, [name[1:] for name in self.nodes[number].control_inputs]

    def stated_type(self, output: Output | None) -> TensorType | None:
        types = self.nodes[output[0]].result_types if output else None
        return next(iter(types[output[1] or 0 :]), None) if output and types else None

    def tensor_name(self, output: Output) -> str:
        return f"{self.nodes[output[0]].name}:{'?' if output[1] is None else output[1]}"

    def by_name(self) -> "walks.MultiDiGraph[str]":
        """The graph that `graphstat.to_networkx` describes."""
        named = {number: self.nodes[number] for number in sorted(self.index.values())}
        graph = walks.multi_digraph()
        graph.add_nodes_from((own.name, {"op": own.op, "device": own.device, "node": own}) for own in named.values())
        for target, node in named.items():
            ends = [(*output, slot) for slot, output in enumerate(self.inputs[target]) if output]
            for source, port, slot in [*ends, *((source, None, None) for source in self.controls[target])]:
                kind = {"control": slot is None, "back_edge": self.is_back_edge(source, target)}
                graph.add_edge(self.nodes[source].name, node.name, port=port, slot=slot, **kind)
        return graph
