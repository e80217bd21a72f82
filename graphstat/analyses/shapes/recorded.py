"""The shapes that a file states."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import AttrValue, dtype_name, many, one
from graphstat.ir.graph import Node
from graphstat.ir.shape import Dims, Shape
from graphstat.ir.tensor import Tensor
from graphstat.ops.facts import HandleData
from graphstat.ops.families import CASES, IFS, ITERATOR_READS, PLACEHOLDERS, REF_VARIABLES, WHILES
from graphstat.ops.ops import constant_of

_LAST_LEGACY_PRODUCER = 21
_IMPOSSIBLE = "one with a size below -1, over 254 axes, or 2^63 elements or more"
_SHAPE_IS_OUTPUT = PLACEHOLDERS | REF_VARIABLES | {"PlaceholderWithDefault", "TemporaryVariable", "InfeedDequeue"}
# On a dataset or an iterator, the same attr describes the elements.
_OUTPUT_SHAPES_ARE_OUTPUTS = IFS | CASES | WHILES | ITERATOR_READS | {"OptionalGetValue", "DatasetToSingleElement"}

# The attrs that may hold the dtypes for an attr's shapes.
_DTYPE_ATTRS = {
    "_handle_shapes": ("_handle_dtypes",),
    "output_shapes": ("output_types", "Tout", "T"),
    "shapes": ("component_types", "dtypes"),
    "shape": ("dtype",),
    "element_shape": ("dtype", "element_dtype"),
    "dense_shapes": ("Tdense",),
    "context_dense_shapes": ("Tcontext_dense",),
    "feature_list_dense_shapes": ("feature_list_dense_types",),
    "value_shape": ("value_dtype",),
}


@dataclass(frozen=True, slots=True)
class AttrShape:
    """One shape written in an attr. `node` is None for an attr of the function itself."""

    node: str | None
    function: str | None
    attr: str
    index: int
    dtype: str | None
    shape: Dims


def declared_shape(flow: Dataflow, node: Node) -> Shape | None:
    """A node's `shape` attr. In old graphs an empty one meant any shape."""
    shape = one(node.attrs.get("shape"), Shape)
    is_legacy = node.kind == "Placeholder" and (flow.graph.producer or 0) <= _LAST_LEGACY_PRODUCER
    return Shape(None) if shape and shape.dims == () and (is_legacy or node.kind == "Variable") else shape


def annotated_shapes(flow: Dataflow, number: int) -> tuple[Shape, ...]:
    """What a tool noted about a node's outputs. It may be stale."""
    shapes = many(flow.nodes[number].attrs.get("_output_shapes"), Shape)
    if not shapes and flow.function and number in flow.arguments:
        position = number - flow.arguments.start
        shapes = (many(flow.function.attrs.get("_input_shapes"), Shape) or ())[position : position + 1]
    return shapes or ()


def own_shapes(flow: Dataflow, number: int) -> tuple[Shape, ...]:
    """What the node's result types, or its op's own attrs, say of its outputs."""
    node = flow.nodes[number]
    if node.result_types is not None:
        return tuple(result.shape for result in node.result_types)
    if node.kind in _SHAPE_IS_OUTPUT and (shape := declared_shape(flow, node)):
        return (shape,)
    if node.kind in _OUTPUT_SHAPES_ARE_OUTPUTS:
        return many(node.attrs.get("output_shapes"), Shape) or ()
    return ()


def recorded_shapes(flow: Dataflow, number: int) -> tuple[Shape, ...]:
    """The stated shapes of a node's first outputs. Of two statements, the more specific."""
    node = flow.nodes[number]
    if value := constant_of(node):
        return (Shape(value.shape),)
    own, annotated = own_shapes(flow, number), annotated_shapes(flow, number)
    if annotated and node.result_types:  # no shape is noted for a control result
        annotated += own[len(annotated) :]
    if len(own) != len(annotated) or not own:
        return own or annotated
    return tuple(max(pair, key=lambda shape: specificity(shape.dims)) for pair in zip(own, annotated, strict=True))


def recorded_contents(flow: Dataflow, number: int) -> HandleData | None:
    shapes = many(flow.nodes[number].attrs.get("_handle_shapes"), Shape)
    return HandleData(tuple(shape.dims for shape in shapes)) if shapes else None


def recording_fault(flow: Dataflow, number: int) -> str | None:
    """What TensorFlow would refuse in the way that a node states its shapes."""
    node = flow.nodes[number]
    if any(shape.malformed for shape in own_shapes(flow, number)):
        return f"It declares a shape that no tensor can have: {_IMPOSSIBLE}."
    if "_output_shapes" not in node.attrs or number in flow.arguments or node.result_types is not None:
        return None
    shapes, dtypes = many(node.attrs["_output_shapes"], Shape), flow.operations[number].ports.outputs.dtypes
    if shapes is None and (dtypes is None or dtypes):
        return "_output_shapes is not a list of shapes."
    if len(shapes or ()) < len(dtypes or ()):
        return f"_output_shapes has {len(shapes or ())} shapes for {len(dtypes or ())} outputs."
    return "_output_shapes has a shape that no tensor can have." if any(s.malformed for s in shapes or ()) else None


def specificity(dims: Dims) -> int:
    return 0 if dims is None else 1 + sum(dim is not None for dim in dims)


def recorded_dims(flow: Dataflow, number: int, port: int) -> Dims:
    shapes = recorded_shapes(flow, number)
    return shapes[port].dims if port < len(shapes) else None


def attr_shapes(flow: Dataflow, numbers: Iterable[int]) -> Iterator[AttrShape]:
    """Those of the function itself, then those of these nodes."""
    yield from _function_attr_shapes(flow)
    by_node = flow.per_operation(lambda flow, number: list(_node_attr_shapes(flow, number)))
    for number in numbers:
        for key, index, dtype, dims in by_node[number]:
            yield AttrShape(flow.nodes[number].name, flow.name, key, index, dtype, dims)


def _node_attr_shapes(flow: Dataflow, number: int) -> Iterator[tuple[str, int, str | None, Dims]]:
    node = flow.nodes[number]
    for key, value in sorted(node.attrs.items()):
        if key == "shape":
            value = declared_shape(flow, node) or value
        if key == "_output_shapes" and not isinstance(value, tuple):
            continue
        for index, item in enumerate(value if isinstance(value, tuple) else (value,)):
            if isinstance(item, Tensor):
                yield key, index, item.dtype, item.shape
            elif isinstance(item, Shape):
                yield key, index, _nth_dtype(_dtypes(flow, number, key), index), item.dims


def _function_attr_shapes(flow: Dataflow) -> Iterator[AttrShape]:
    if flow.function is None:
        return
    for key, value in flow.function.attrs.items():
        dtypes = tuple(map(flow.output_dtype, product(flow.arguments, [0]))) if key == "_input_shapes" else ()
        for index, item in enumerate(value if isinstance(value, tuple) else (value,)):
            if isinstance(item, Shape):
                yield AttrShape(None, flow.name, key, index, _nth_dtype(dtypes, index), item.dims)


def _dtypes(flow: Dataflow, number: int, key: str) -> AttrValue:
    node = flow.nodes[number]
    if key == "_output_shapes":
        return flow.output_dtypes(number)
    if key == "_input_shapes":
        return flow.operations[number].ports.inputs.dtypes
    return next((node.attrs[name] for name in _DTYPE_ATTRS.get(key, ()) if name in node.attrs), None)


def _nth_dtype(dtypes: AttrValue, index: int) -> str | None:
    if isinstance(dtypes, tuple):
        return dtype_name(dtypes[index]) if index < len(dtypes) else None
    return dtype_name(dtypes)
