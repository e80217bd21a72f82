"""The variables and constants that a run needs: their totals, the largest, and those stored more than once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from graphstat.analyses.shapes.variables import find_variables, storage
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.graph.calls import Dataflows
from graphstat.graph.selection import Part
from graphstat.ir.dtypes import byte_size
from graphstat.ir.graph import Node
from graphstat.ir.pieces import CHUNK
from graphstat.ir.shape import Dims, element_count
from graphstat.ir.sizes import to_dims
from graphstat.ir.tensor import Tensor
from graphstat.ops.facts import HandleData
from graphstat.ops.families import CONSTANTS, WEIGHT
from graphstat.ops.ops import constant_of

if TYPE_CHECKING:
    from graphstat.analyses.shapes.engine import BodyShapes

_FIRST_VALUES = 64
NOTABLE_BYTES = 64
"""Below this, a constant's values take less room than the rest of its node."""


class WeightNode(NamedTuple):
    function: str | None
    node: Node
    is_constant: bool
    elements: int | None
    dtype: str | None = None
    """Of a variable."""

    @property
    def nbytes(self) -> int | None:
        constant = constant_of(self.node)
        return constant.nbytes if constant else byte_size(self.dtype, self.elements)


class Total(NamedTuple):
    known: int | None
    """The sum of what is known. None if there are parts and none of them is known."""
    unknown: int
    """How many parts it leaves out."""

    def diagnostics(self, what: str) -> list[Diagnostic]:
        return [diagnostic("left-out", what, self.unknown)] if self.unknown else []


def total(parts: Iterable[int | None]) -> Total:
    sizes = list(parts)
    unknown = sizes.count(None)
    return Total(None if sizes and unknown == len(sizes) else sum(filter(None, sizes)), unknown)


def constant_totals(nodes: Iterable[Node]) -> tuple[Total, Total]:
    """Elements and bytes."""
    tensors = [constant_of(node) for node in nodes if node.kind in CONSTANTS and node.kind != WEIGHT]
    return total(t.size if t else None for t in tensors), total(t.nbytes if t else None for t in tensors)


def constant_weight(function: str | None, node: Node) -> WeightNode:
    tensor = constant_of(node)
    return WeightNode(function, node, node.kind != WEIGHT, tensor.size if tensor else None)


def find_weights(flows: Dataflows, parts: Sequence[Part], root_shapes: Callable[[], "BodyShapes"]) -> list[WeightNode]:
    """Each once, in every branch. The first part calls the others. Its shapes are asked for only if they are needed."""
    weights, seen = [], set()
    for part in parts:
        flow, is_root = flows.of(part.function), part is parts[0]
        variables = find_variables(flows, flow, with_arguments=is_root)
        for number in part.numbers:
            node = flow.nodes[number]
            if not (node.kind in CONSTANTS or number in variables) or storage(flow, number) in seen:
                continue
            seen.add(storage(flow, number))
            if node.kind in CONSTANTS:
                weights.append(constant_weight(flow.name, node))
            else:
                elements = variables[number].parameters
                contents = root_shapes().fact((number, 0)).contents if elements is None and is_root else None
                if isinstance(contents, HandleData) and contents.shapes:
                    elements = element_count(to_dims(contents.shapes[0]))
                weights.append(WeightNode(flow.name, node, False, elements, variables[number].dtype))
    return weights


@dataclass(frozen=True, slots=True)
class Constant:
    name: str
    function: str | None
    dtype: str | None
    shape: Dims
    bytes: int
    """In memory."""
    stored_bytes: int | None
    """In a binary file, which may hold one value for them all. None if the file lacks the values."""


@dataclass(frozen=True, slots=True)
class Duplicate:
    """Constants with the same dtype, shape and values. The bytes are those of all but the first."""

    names: tuple[str, ...]
    dtype: str | None
    shape: Dims
    bytes: int
    stored_bytes: int


def _outline(tensor: Tensor, has_rivals: bool) -> Hashable:
    """Equal for equal tensors. Its first values tell most large ones apart, so the rest needn't be read."""
    is_large = has_rivals and (tensor.nbytes or 0) > CHUNK
    return tensor.dtype, tensor.shape, repr(tensor.values(_FIRST_VALUES)) if is_large else None


def survey_constants(nodes: Iterable[tuple[str | None, Node]]) -> tuple[list[Constant], list[Duplicate]]:
    """The largest first."""
    tensors = [(function, node.name, tensor) for function, node in nodes if (tensor := constant_of(node))]
    same_type = Counter((tensor.dtype, tensor.shape) for _, _, tensor in tensors)
    keys = [_outline(tensor, same_type[tensor.dtype, tensor.shape] > 1) for _, _, tensor in tensors]
    alike = Counter(keys)
    constants, copies = [], defaultdict(list)
    for (function, name, tensor), key in zip(tensors, keys, strict=True):
        if tensor.nbytes is not None:
            constants.append(Constant(name, function, tensor.dtype, tensor.shape, tensor.nbytes, tensor.stored_bytes))
            if alike[key] > 1 and tensor.digest is not None:  # a digest reads all the values
                copies[tensor.dtype, tensor.shape, tensor.digest].append(constants[-1])
    duplicates = [
        Duplicate(
            names=tuple(constant.name for constant in (first, *others)),
            dtype=first.dtype,
            shape=first.shape,
            bytes=first.bytes * len(others),
            stored_bytes=sum(constant.stored_bytes or 0 for constant in others),
        )
        for first, *others in copies.values()
        if others
    ]
    constants.sort(key=lambda row: (-row.bytes, row.function or "", row.name))
    duplicates.sort(key=lambda row: (-row.bytes, row.names))
    return constants, duplicates
