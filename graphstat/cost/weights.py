"""The variables and constants that a run needs, and their totals."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from graphstat.graph.library import Dataflows
from graphstat.graph.selection import Part
from graphstat.model.graph import Node
from graphstat.model.shape import element_count
from graphstat.registry.families import CONSTANTS
from graphstat.registry.ops import constant_of
from graphstat.shapes.facts import HandleData
from graphstat.shapes.sizes import to_dims
from graphstat.shapes.variables import find_variables, storage

if TYPE_CHECKING:
    from graphstat.shapes.engine import BodyShapes


class Weight(NamedTuple):
    function: str | None
    node: Node
    is_constant: bool
    elements: int | None


class Total(NamedTuple):
    known: int | None
    """The sum of what is known. None if there are parts and none of them is known."""
    unknown: int
    """How many parts it leaves out."""

    def notes(self, what: str) -> list[str]:
        return [f"{what} are left out of the total: {self.unknown:,}."] if self.unknown else []


def total(parts: Iterable[int | None]) -> Total:
    sizes = list(parts)
    unknown = sizes.count(None)
    return Total(None if sizes and unknown == len(sizes) else sum(filter(None, sizes)), unknown)


def constant_totals(nodes: Iterable[Node]) -> tuple[Total, Total]:
    """Elements and bytes."""
    tensors = [constant_of(node) for node in nodes if node.op in CONSTANTS]
    return total(t.size if t else None for t in tensors), total(t.nbytes if t else None for t in tensors)


def find_weights(flows: Dataflows, parts: Sequence[Part], root_shapes: Callable[[], "BodyShapes"]) -> list[Weight]:
    """Each once, in every branch. The first part calls the others. Its shapes are asked for only if they are needed."""
    weights, seen = [], set()
    for part in parts:
        flow, is_root = flows.of(part.function), part is parts[0]
        variables = find_variables(flows, flow, with_arguments=is_root)
        for number in part.numbers:
            node = flow.nodes[number]
            if node.op in CONSTANTS:
                weights.append(Weight(flow.name, node, True, tensor.size if (tensor := constant_of(node)) else None))
            elif number in variables and storage(flow, number) not in seen:
                seen.add(storage(flow, number))
                elements = variables[number].parameters
                contents = root_shapes().fact((number, 0)).contents if elements is None and is_root else None
                if isinstance(contents, HandleData) and contents.shapes:
                    elements = element_count(to_dims(contents.shapes[0]))
                weights.append(Weight(flow.name, node, False, elements))
    return weights
