"""A body of nodes with its inputs resolved: edges, order, cycles and reachability."""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from graphstat.calls import Call, instantiate
from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.model.attrs import AttrValue
from graphstat.model.dtypes import DType
from graphstat.model.graph import Function, Graph, TensorRef
from graphstat.registry.families import MERGES, NEXT_ITERATIONS
from graphstat.registry.ports import MAX_PORTS, OpCatalog

if TYPE_CHECKING:
    import networkx

Output: TypeAlias = tuple[int, int | None]
"""A node's number and one of its ports. The port is None where a named output can't be placed."""


class Dataflow:
    """Nodes are known by their position in `nodes`, where a function's arguments come last.

    Of nodes that share a name, the first is the one that inputs refer to.
    """

    def __init__(self, graph: Graph, function: Function | None, catalog: OpCatalog) -> None:
        self.graph, self.function, self.catalog = graph, function, catalog
        self.name = function.name if function else None
        body = function.nodes if function else graph.nodes
        self.nodes = body + function.arguments if function else body
        self.arguments = range(len(body), len(self.nodes))
        self.index = {self.nodes[i].name: i for i in reversed(range(len(self.nodes)))}
        # An argument may share its name with a node: a bare name then means the argument.
        self._bare = self.index | {self.nodes[i].name: i for i in self.arguments} if function else self.index
        self.inputs: list[list[Output | None]] = []
        """Each node's data inputs. None for one that names no node."""
        self.controls: list[list[int]] = []
        self.missing: list[tuple[int, str]] = []
        """Each input that names no node: its reader, and the input as written."""
        self._link()

    def _link(self) -> None:
        bare = self._bare
        for number, node in enumerate(self.nodes):
            data: list[Output | None] = []
            controls = []
            for written in node.inputs:
                if written in bare:
                    data.append((bare[written], 0))
                    continue
                if written.startswith("^"):
                    source = self.index.get(written[1:])
                    if source is not None:
                        controls.append(source)
                        continue
                else:
                    data.append(self.resolve(written))
                    if data[-1]:
                        continue
                self.missing.append((number, written))
            self.inputs.append(data)
            self.controls.append(controls)

    def resolve(self, written: str) -> Output | None:
        """The tensor that a data input names."""
        name, port, output = TensorRef.parse(written)
        if self.function and output is None and name not in self._bare and ":" in name:  # the index may be left out
            name, _, output = name.rpartition(":")
        source = (self._bare if output is None else self.index).get(name)
        if source is None or port is None:
            return None
        if output is None:
            return source, port
        ports = self.catalog.ports(self.nodes[source]).outputs.ranges.get(output, ())
        return source, ports[port] if port < len(ports) else None

    @cached_property
    def returns(self) -> list[Output | None]:
        """The tensor behind each of a function's outputs."""
        function = self.function
        return [self.resolve(function.returns.get(arg.name, "")) for arg in function.spec.outputs] if function else []

    @cached_property
    def readers(self) -> list[list[tuple[int, int]]]:
        """For each node, the data edges that leave it: the reader and which of its inputs."""
        readers: list[list[tuple[int, int]]] = [[] for _ in self.nodes]
        for number, inputs in enumerate(self.inputs):
            for slot, output in enumerate(inputs):
                if output:
                    readers[output[0]].append((number, slot))
        return readers

    @cached_property
    def predecessors(self) -> list[list[int]]:
        """Once for each edge, data or control."""
        return [
            [output[0] for output in inputs if output] + controls
            for inputs, controls in zip(self.inputs, self.controls, strict=True)
        ]

    @cached_property
    def successors(self) -> list[list[int]]:
        successors: list[list[int]] = [[] for _ in self.nodes]
        for number, sources in enumerate(self.predecessors):
            for source in sources:
                successors[source].append(number)
        return successors

    def is_back_edge(self, source: int, target: int) -> bool:
        """The one kind of edge that may close a cycle: into the next turn of a loop."""
        return self.nodes[target].op in MERGES and self.nodes[source].op in NEXT_ITERATIONS

    def forward_predecessors(self, number: int) -> list[int]:
        sources = self.predecessors[number]
        return [s for s in sources if not self.is_back_edge(s, number)] if self.nodes[number].op in MERGES else sources

    @cached_property
    def _ordered(self) -> list[int]:
        """The nodes that are neither on nor after a true cycle, each after its inputs."""
        waiting = [len(self.forward_predecessors(number)) for number in range(len(self.nodes))]
        ordered = [number for number, count in enumerate(waiting) if not count]
        for source in ordered:
            loops_back = self.nodes[source].op in NEXT_ITERATIONS
            for target in self.successors[source]:
                if not (loops_back and self.is_back_edge(source, target)):
                    waiting[target] -= 1
                    if not waiting[target]:
                        ordered.append(target)
        return ordered

    @cached_property
    def order(self) -> list[int]:
        """Every node, each after its inputs unless a true cycle prevents that."""
        if len(self._ordered) == len(self.nodes):
            return self._ordered
        return self._ordered + sorted(set(range(len(self.nodes))).difference(self._ordered))

    @cached_property
    def cycles(self) -> list[list[int]]:
        """One true cycle from each tangle of them."""
        stuck = self.order[len(self._ordered) :]
        if not stuck:
            return []
        import networkx  # slow to import

        edges: networkx.DiGraph[int] = networkx.DiGraph()
        edges.add_edges_from((source, target) for target in stuck for source in self.forward_predecessors(target))
        cycles = []
        for tangle in networkx.strongly_connected_components(edges):
            inside = {number: [target for target in edges[number] if target in tangle] for number in tangle}
            first = min(tangle)
            if path := shortest_path(inside[first], {first}, inside.__getitem__):
                cycles.append([first, *path[:-1]])
        return sorted(cycles)

    @cached_property
    def depths(self) -> list[int]:
        """For each node, the number of nodes on the longest chain that ends with it."""
        depths = [0] * len(self.nodes)
        for number in self.order:
            depths[number] = 1 + max(map(depths.__getitem__, self.forward_predecessors(number)), default=0)
        return depths

    def output_dtypes(self, number: int) -> tuple[DType, ...]:
        """With no known signature: as many as the file shows, of the types that their readers take."""
        node = self.nodes[number]
        dtypes = self.catalog.ports(node).outputs.dtypes
        if dtypes is not None:
            return dtypes
        read: dict[int, DType] = {}
        for reader, slot in self.readers[number]:
            port, wanted = (self.inputs[reader][slot] or (0, 0))[1] or 0, self.catalog.ports(self.nodes[reader]).inputs
            if port not in read or read[port].name is None:
                read[port] = wanted.dtypes[slot] if wanted.dtypes and slot < len(wanted.dtypes) else DType(None)
        recorded = node.attrs.get("_output_shapes")
        count = max(1 + max(read, default=-1), len(recorded) if isinstance(recorded, tuple) else 1)
        return tuple(read.get(port, DType(None)) for port in range(min(count, MAX_PORTS)))

    def input_names(self, number: int) -> tuple[list[str], list[str]]:
        """The tensors that a node reads, each in one spelling, and the nodes that it waits for."""
        written = self.nodes[number].inputs
        data = [name for name in written if not name.startswith("^")]
        for slot, output in enumerate(self.inputs[number]):
            if output and output[1] is not None:
                data[slot] = f"{self.nodes[output[0]].name}:{output[1]}"
            elif ":" not in data[slot]:
                data[slot] += ":0"
        return data, [name[1:] for name in written if name.startswith("^")]

    def tensor_name(self, output: Output) -> str:
        return f"{self.nodes[output[0]].name}:{'?' if output[1] is None else output[1]}"


class Dataflows(dict[str | None, Dataflow]):
    """The dataflow of the main graph (None) and of each function, built when first asked for."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.catalog = OpCatalog(graph)
        self._instances: dict[str, list[tuple[list[AttrValue], Dataflow]]] = {}

    def __missing__(self, name: str | None) -> Dataflow:
        self[name] = Dataflow(self.graph, None if name is None else find_function(self.graph, name), self.catalog)
        return self[name]

    def of(self, function: Function | None) -> Dataflow:
        """As indexing by name, but also right for a function whose name an earlier one has taken."""
        if function is None or self.graph.function_by_name[function.name] is function:
            return self[function.name if function else None]
        return Dataflow(self.graph, function, self.catalog)

    def called(self, call: Call) -> Dataflow:
        """The function's body as this call sees it."""
        spec = call.function.spec
        if not spec.attrs:
            return self[spec.name]
        values = [call.attrs.get(attr.name) for attr in spec.attrs]
        instances = self._instances.setdefault(spec.name, [])
        if not any(known == values for known, _ in instances):
            instances.append((values, Dataflow(self.graph, instantiate(call), self.catalog)))
        return next(flow for known, flow in instances if known == values)


def find_function(graph: Graph, name: str) -> Function:
    if name not in graph.function_by_name:
        raise GraphstatError(f"No function is named {shorten(name)}.{suggestions(name, graph.function_by_name)}")
    return graph.function_by_name[name]


def reach(
    starts: Iterable[int], neighbours: Sequence[Sequence[int]], hops: int | None = None, stops: Collection[int] = ()
) -> set[int]:
    """The starts and all within so many hops of them, going no further than any of the stops."""
    found = frontier = set(starts)
    while frontier and hops != 0:
        frontier = {other for number in frontier if number not in stops for other in neighbours[number]} - found
        found |= frontier
        hops = hops and hops - 1
    return found


_Stop = TypeVar("_Stop", bound=Hashable)


def shortest_path(
    starts: Iterable[_Stop], ends: Collection[_Stop], neighbours: Callable[[_Stop], Iterable[_Stop]]
) -> list[_Stop] | None:
    came_from: dict[_Stop, _Stop | None] = dict.fromkeys(starts)
    pending = deque(came_from)
    while pending:
        number = pending.popleft()
        if number in ends:
            path = [number]
            while (previous := came_from[path[-1]]) is not None:
                path.append(previous)
            return path[::-1]
        for other in neighbours(number):
            if other not in came_from:
                came_from[other] = number
                pending.append(other)
    return None


def to_networkx(graph: Graph, function: str | None = None) -> "networkx.MultiDiGraph[str]":
    """The main graph, or one function with its arguments, keyed by node name.

    A node has `op`, `device` and `node`. An edge has `control`, `back_edge`, and for data its source's `port` and
    its target's `slot`. An input that names no node has no edge.
    """
    import networkx  # slow to import

    flow = Dataflows(graph)[function]
    result: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    kept = sorted(flow.index.values())
    for node in (flow.nodes[number] for number in kept):
        result.add_node(node.name, op=node.op, device=node.device, node=node)
    for target in kept:
        edges = [(output[0], output[1], slot) for slot, output in enumerate(flow.inputs[target]) if output]
        for source, port, slot in [*edges, *((source, None, None) for source in flow.controls[target])]:
            facts = {
                "port": port,
                "slot": slot,
                "control": slot is None,
                "back_edge": flow.is_back_edge(source, target),
            }
            result.add_edge(flow.nodes[source].name, flow.nodes[target].name, **facts)
    return result
