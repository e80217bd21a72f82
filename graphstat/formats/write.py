"""A Graph to a GraphDef, as binary or as text."""

import struct

from graphstat.errors import GraphstatError, shorten
from graphstat.formats.reading import MAX_BINARY_BYTES
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.values import REF_OFFSET
from graphstat.formats.tfjs.ops import without_tfjs_ops
from graphstat.ir.attrs import AttrItem, AttrRef, Attrs, AttrValue, FunctionRef
from graphstat.ir.dtypes import LAYOUTS, DType
from graphstat.ir.graph import Function, Graph, Node
from graphstat.ir.op import ArgSpec
from graphstat.ir.shape import Dims, Shape
from graphstat.ir.tensor import Tensor, stored_values

_SCALAR_FIELDS = {bytes: "s", bool: "b", int: "i", float: "f"}


def to_bytes(graph: Graph, *, as_text: bool) -> bytes:
    """A constant whose values are unknown is written with none, which TensorFlow reads as zeros."""
    if sum(tensor.stored_bytes or 0 for tensor in graph.tensors()) > MAX_BINARY_BYTES:
        raise GraphstatError("The constants take over 2 GiB, which is more than a GraphDef can hold. Try --strip.")
    proto = schema.message_class("GraphDef")()
    graph = without_tfjs_ops(graph)
    for node in graph.nodes:
        _write_node(proto.node.add(), node)
    for function in graph.functions:
        _write_function(proto.library.function.add(), function)
    for name, gradient in graph.gradients:
        if name in graph.function_by_name and gradient in graph.function_by_name:
            proto.library.gradient.add(function_name=name, gradient_func=gradient)
    proto.versions.producer = graph.producer or 0
    if not as_text:
        return bytes(proto.SerializeToString(deterministic=True))
    from google.protobuf import text_format  # slow to import

    return text_format.MessageToString(proto).encode()


def _write_node(proto: schema.Message, node: Node) -> None:
    proto.name, proto.op, proto.device = node.name, node.op, node.device
    proto.input.extend(node.inputs)
    try:
        _write_attrs(proto.attr, node.attrs)
    except GraphstatError as error:
        raise GraphstatError(f"{shorten(node.name)} can't be written: {error}") from None


def _write_function(proto: schema.Message, function: Function) -> None:
    spec, signature = function.spec, proto.signature
    signature.name, signature.is_stateful = spec.name, spec.is_stateful
    for protos, args in ((signature.input_arg, spec.inputs), (signature.output_arg, spec.outputs)):
        for arg in args:
            _write_arg(protos.add(), arg)
    for attr in spec.attrs:
        attr_proto = signature.attr.add(name=attr.name, type=attr.kind)
        if attr.name in spec.defaults:
            _write_value(attr_proto.default_value, spec.defaults[attr.name])
    for index, argument in enumerate(function.arguments):
        if noted := {key: value for key, value in argument.attrs.items() if key.startswith("_")}:
            _write_attrs(proto.arg_attr[index].attr, noted)
    for node in function.nodes:
        _write_node(proto.node_def.add(), node)
    proto.ret.update(function.returns)
    signature.control_output.extend(dict.fromkeys(function.control_returns))
    proto.control_ret.update({name: name for name in function.control_returns})
    _write_attrs(proto.attr, function.attrs)


def _write_arg(proto: schema.Message, arg: ArgSpec) -> None:
    proto.name, proto.is_ref, proto.type = arg.name, arg.is_ref, _dtype_number(arg.dtype) if arg.dtype else 0
    proto.type_attr, proto.number_attr, proto.type_list_attr = arg.type_attr, arg.number_attr, arg.type_list_attr


def _write_attrs(protos: schema.Message, attrs: Attrs) -> None:
    for key, value in attrs.items():
        _write_value(protos[key], value)


def _write_value(proto: schema.Message, value: AttrValue) -> None:
    if isinstance(value, AttrRef):
        proto.placeholder = value.name
    elif isinstance(value, tuple):
        proto.list.SetInParent()
        for item in value:
            field, content = _encoded(item)
            getattr(proto.list, field).append(content)
    elif value is not None:
        field, content = _encoded(value)
        proto.MergeFrom(type(proto)(**{field: content}))


def _encoded(item: AttrItem) -> tuple[str, object]:
    """The field of an AttrValue that holds it, and its content."""
    if isinstance(item, DType):
        return "type", _dtype_number(item)
    if isinstance(item, Shape):
        return "shape", _shape(item.dims)
    if isinstance(item, Tensor):
        return "tensor", _tensor(item)
    if isinstance(item, FunctionRef):
        proto = schema.message_class("NameAttrList")(name=item.name)
        _write_attrs(proto.attr, item.attrs)
        return "func", proto
    return _SCALAR_FIELDS[type(item)], item


def _dtype_number(dtype: DType) -> int:
    number = LAYOUTS[dtype.name].number if dtype.name else None
    if number is None:
        raise GraphstatError("it has a dtype that is unknown.")
    return number + REF_OFFSET * dtype.is_ref


def _shape(dims: Dims) -> schema.Message:
    sizes = [{"size": -1 if size is None else size} for size in dims or ()]
    return schema.message_class("TensorShapeProto")(dim=sizes, unknown_rank=dims is None)


def _tensor(tensor: Tensor) -> schema.Message:
    """A short list of values, of which the last repeats, stays short."""
    dtype, shape = _dtype_number(DType(tensor.dtype)), _shape(tensor.shape)
    proto = schema.message_class("TensorProto")(dtype=dtype, tensor_shape=shape)
    layout, stored = LAYOUTS[tensor.dtype or ""], stored_values(tensor)
    if stored is None or tensor.size == 0:
        return proto
    listed = getattr(proto, layout.field)
    length = (tensor.size or 0) * (layout.size or 0)
    if isinstance(stored, bytes) and tensor.size != 1 and len(stored) >= length:
        proto.tensor_content = stored[:length]
    elif isinstance(stored, bytes) and isinstance(listed, bytes):
        setattr(proto, layout.field, stored)
    elif isinstance(stored, bytes):
        listed.extend(number for (number,) in struct.iter_unpack(f"<{layout.code}", stored))
    elif tensor.dtype == "string":
        listed.extend(stored)
    else:
        proto.tensor_content, *handles = stored
        for handle in handles:
            listed.add().MergeFromString(handle)
    return proto
