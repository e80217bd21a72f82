"""Which reads of a resource come after which writes."""

from collections.abc import Iterator, Mapping

from graphstat.graph.dataflow import Dataflow
from graphstat.model.attrs import FunctionRef
from graphstat.model.graph import Graph, Node
from graphstat.registry.kernels import xla_facts
from graphstat.registry.ports import Operation

READS, WRITES = ("read", "update"), ("write", "update")


def resource_access(graph: Graph, node: Node) -> str | None:
    """`read`, `write` or `update`. A function may do anything."""
    if access := xla_facts(node.op).access:
        return access
    names_function = any(isinstance(value, FunctionRef) for value in node.attrs.values())
    return "update" if names_function or node.op in graph.function_by_name else None


def takes_or_gives_resource(operation: Operation) -> bool:
    return any(dtype.name == "resource" for dtype in operation.ports.dtypes)


def write_order(flow: Dataflow, accesses: Mapping[int, str]) -> Iterator[tuple[int, int, int]]:
    """For each node that has an access: the bit of its own write, and the bits of the writes before its read."""
    consumers_left = list(map(len, flow.successors))
    writes_up_to: dict[int, int] = {}
    writers = 0
    for number, sources in enumerate(flow.forward_predecessors):
        earlier = own = 0
        for source in sources:
            if source in writes_up_to:
                consumers_left[source] -= 1  # the bit sets can be long, so each is dropped after its last use
                earlier |= writes_up_to[source] if consumers_left[source] else writes_up_to.pop(source)
        if access := accesses.get(number):
            if access in WRITES:
                own = 1 << writers
                writers += 1
            yield number, own, earlier if access in READS else 0
        if (earlier or own) and consumers_left[number]:
            writes_up_to[number] = earlier | own
