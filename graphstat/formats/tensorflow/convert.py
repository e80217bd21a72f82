"""Graph messages to the model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache
from itertools import chain, filterfalse, repeat, starmap
from operator import add
from sys import intern
from types import MappingProxyType

from graphstat.formats.reading import NodeRun, StringAttrs
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.objects import read_objects, trainable_nodes
from graphstat.formats.tensorflow.values import Values, to_shape
from graphstat.ir.attrs import COLOCATION, AttrValue, LoadedAttrs, many
from graphstat.ir.graph import Function, Graph, Node, Signature, SignatureTensor, TensorRef
from graphstat.ir.op import ArgSpec, AttrSpec, OpSpec


class Converter:
    """Takes messages parsed with `raw_attrs`. Each distinct attr is decoded once, and equal attrs are shared."""

    def __init__(self, values: Values, node_runs: Sequence[NodeRun]) -> None:
        self._values = values
        self._runs = dict(enumerate(node_runs, start=1))
        self._parse_node = schema.message_class("NodeDef", raw_attrs=True).FromString
        self._parse_entry = schema.message_class("NodeDef.AttrEntry").FromString
        self._tail_of = cache(self._decode_tail)
        self._attrs_of = cache(self._decode_attrs)
        self._entry_of = cache(self._decode_entry)
        self._may_be_blank = cache(self._is_string_or_colocation)

    def graph(self, proto: schema.Message, meta: schema.Message) -> Graph:
        library = proto.library
        gradients = [(pair.function_name, pair.gradient_func) for pair in library.gradient]
        gradients += [(pair.registered_op_type, pair.gradient_func) for pair in library.registered_gradients]
        saved_variables, saved_functions = read_objects(meta, self._values)
        return Graph(
            nodes=self._nodes(proto.node),
            functions=tuple(map(self._function, library.function)),
            producer=proto.versions.producer if proto.HasField("versions") else None,
            signatures=tuple(self._signature(key, meta.signature_def[key]) for key in sorted(meta.signature_def)),
            tags=tuple(meta.meta_info_def.tags),
            declared_ops=tuple(map(self._op_spec, meta.meta_info_def.stripped_op_list.op)),
            gradients=tuple(gradients),
            tensorflow_version=meta.meta_info_def.tensorflow_version or None,
            saved_variables=saved_variables,
            saved_functions=saved_functions,
            trainable_nodes=trainable_nodes(meta),
            restore_node=TensorRef.parse(meta.saver_def.restore_op_name).node or None,
            min_consumer=proto.versions.min_consumer,
            bad_consumers=tuple(proto.versions.bad_consumers),
        )

    def _nodes(self, protos: schema.Message) -> tuple[Node, ...]:
        nodes = []
        for proto in protos:
            if not proto.op and (run := self._runs.get(getattr(proto, schema.RUN_FIELD))):
                nodes += self._nodes_of(run)
            else:
                attrs = self._attrs_of(tuple(proto.attr[:]), ())
                nodes.append(Node(proto.name, intern(proto.op), tuple(proto.input[:]), intern(proto.device), attrs))
        return tuple(nodes)

    def _nodes_of(self, run: NodeRun) -> list[Node]:
        """Field by field, since a frozen class is slow to fill in one node at a time."""
        tails, groups = zip(*run.tails, strict=True)
        more_inputs, devices, shared = zip(*starmap(self._tail_of, tails), strict=True)
        attrs = [own.colocated_with(group) if group else own for own, group in zip(shared, groups, strict=True)]
        columns: list[Iterable[object]] = [run.names, run.ops, map(add, run.inputs, more_inputs), devices, attrs]
        columns += [repeat(field.default) for field in fields(Node)[len(columns) :]]
        nodes = list(map(object.__new__, repeat(Node, len(run.names))))
        for field, values in zip(fields(Node), columns, strict=True):
            list(map(getattr(Node, field.name).__set__, nodes, values))
        return nodes

    def _decode_tail(self, serialized: bytes, strings: StringAttrs) -> tuple[tuple[str, ...], str, LoadedAttrs]:
        proto = self._parse_node(serialized)
        return tuple(proto.input[:]), intern(proto.device), self._attrs_of(tuple(proto.attr[:]), strings)

    def _decode_attrs(self, serialized: tuple[bytes, ...], strings: StringAttrs) -> LoadedAttrs:
        attrs = LoadedAttrs(chain(map(self._entry_of, serialized), strings))
        every_string = [item for item in attrs.items() if isinstance(item[1], bytes)]
        attrs.fingerprint = *filterfalse(self._may_be_blank, serialized), *every_string
        return attrs

    def _is_string_or_colocation(self, serialized: bytes) -> bool:
        key, value = self._entry_of(serialized)
        return isinstance(value, bytes) or (key == COLOCATION and bool(many(value, bytes)))

    def _decode_entry(self, serialized: bytes) -> tuple[str, AttrValue]:
        entry = self._parse_entry(serialized)
        return entry.key, self._values.value(entry.value)

    def _handle_attrs(self, contents: schema.Message) -> dict[str, AttrValue]:
        """The tensors behind a handle, spelled as TensorFlow's dumps spell them."""
        if not contents:
            return {}
        return {
            "_handle_dtypes": tuple(self._values.dtype(content.dtype) for content in contents),
            "_handle_shapes": tuple(to_shape(content.shape) for content in contents),
        }

    def _function(self, proto: schema.Message) -> Function:
        spec = self._op_spec(proto.signature)
        arguments = []
        for index, (arg, arg_proto) in enumerate(zip(spec.inputs, proto.signature.input_arg, strict=True)):
            attrs = {"T": arg.dtype, "index": index} | self._handle_attrs(arg_proto.handle_data)
            if index in proto.arg_attr:
                attrs |= self._values.attrs(proto.arg_attr[index].attr)
            arguments.append(Node(arg.name, "_Arg", (), "", MappingProxyType(attrs)))
        return Function(
            spec=spec,
            nodes=self._nodes(proto.node_def),
            arguments=tuple(arguments),
            returns=MappingProxyType(dict(sorted(proto.ret.items()))),
            control_returns=tuple(sorted(proto.control_ret.values())),
            attrs=self._values.attrs(proto.attr),
        )

    def _op_spec(self, proto: schema.Message) -> OpSpec:
        with_defaults = [attr for attr in proto.attr if attr.HasField("default_value")]
        return OpSpec(
            name=proto.name,
            inputs=tuple(map(self._arg_spec, proto.input_arg)),
            outputs=tuple(map(self._arg_spec, proto.output_arg)),
            attrs=tuple(AttrSpec(attr.name, attr.type) for attr in proto.attr),
            defaults=MappingProxyType({attr.name: self._values.value(attr.default_value) for attr in with_defaults}),
            is_stateful=proto.is_stateful,
        )

    def _arg_spec(self, proto: schema.Message) -> ArgSpec:
        dtype = self._values.dtype(proto.type) if proto.type else None
        return ArgSpec(proto.name, dtype, proto.type_attr, proto.number_attr, proto.type_list_attr, proto.is_ref)

    def _signature(self, key: str, proto: schema.Message) -> Signature:
        inputs, outputs = (
            tuple(tensor for name in sorted(infos) for tensor in self._tensors(name, infos[name]))
            for infos in (proto.inputs, proto.outputs)
        )
        return Signature(key, inputs, outputs)

    def _tensors(self, key: str, info: schema.Message) -> Iterator[SignatureTensor]:
        """A sparse or ragged tensor is listed by its parts."""
        dtype = self._values.dtype(info.dtype).name
        if info.HasField("coo_sparse"):
            sparse = info.coo_sparse
            yield SignatureTensor(f"{key}/indices", _tensor_name(sparse.indices_tensor_name), "int64", (None, None))
            yield SignatureTensor(f"{key}/values", _tensor_name(sparse.values_tensor_name), dtype, (None,))
            yield SignatureTensor(f"{key}/dense_shape", _tensor_name(sparse.dense_shape_tensor_name), "int64", (None,))
        elif info.HasField("composite_tensor"):
            for index, component in enumerate(info.composite_tensor.components):
                yield from self._tensors(f"{key}/{index}", component)
        else:
            dims = to_shape(info.tensor_shape).dims if info.HasField("tensor_shape") else None
            # With no dtype it names a node to run, not a tensor.
            yield SignatureTensor(key, _tensor_name(info.name) if info.dtype else info.name, dtype, dims)


def _tensor_name(written: str) -> str:
    ref = TensorRef.parse(written)
    return f"{ref.node}:0" if ref.node == written else written
