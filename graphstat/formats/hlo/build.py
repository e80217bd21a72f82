"""From a module to a Graph. A tuple's arrays are the ports of one node, so they are followed like any other tensor."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from graphstat.diagnostics import diagnostic
from graphstat.errors import shorten
from graphstat.formats.hlo import kinds
from graphstat.formats.hlo.attrs import CONTROL, as_values, names_in
from graphstat.formats.hlo.scopes import scope_of
from graphstat.formats.hlo.syntax import Computation, Form, Instruction, Metadata, Module, TupleType, Type
from graphstat.formats.hlo.types import array_type, leaves
from graphstat.formats.reading import Refused
from graphstat.ir.attrs import NO_ATTRS, AttrValue, LoadedAttrs
from graphstat.ir.graph import CommonForm, Function, Graph, Node, Signature, SignatureTensor, TensorType
from graphstat.ir.op import ArgSpec, OpSpec
from graphstat.ir.shape import Shape
from graphstat.ir.tensor import Tensor
from graphstat.ops.families import COLLECTIVES

MAX_TUPLE_EDGES = 5_000_000
"""Each reader of a tuple has an edge for each of its arrays."""
_SIDE_EFFECTS = ("infeed", "outfeed", "send", "recv", "send-done", "recv-done", "rng-get-and-update-state")
_NOT_YET_PARTITIONED = re.compile(r'"(?:Sharding|SPMDFullToShardShape|xla\.sdy\..*)"')


class _Shared(NamedTuple):
    """What the nodes of one form have in common."""

    attrs: LoadedAttrs
    types: tuple[TensorType, ...]
    common: CommonForm


class _Value(NamedTuple):
    type: Type
    arrays: tuple[str, ...]
    """As inputs spell them."""


class _Body(NamedTuple):
    nodes: list[Node]
    arguments: list[Node]
    """In the order of the parameters' numbers."""
    result: _Value
    side_effects: tuple[str, ...]


def to_graph(module: Module) -> Graph:
    builder = _Builder(module)
    (entry, *_), others = _split(module)
    main = builder.body(entry, is_entry=True)
    return Graph(
        nodes=tuple(main.nodes),
        functions=tuple(_function(own.name, builder.body(own, is_entry=False)) for own in others),
        container="hlo",
        signatures=(_signature(module.name or entry.name, main),),
        is_partitioned=_is_partitioned(module, builder),
        diagnostics=(diagnostic("newer-hlo", newer),) if (newer := _newer_names(builder.forms)) else (),
    )


def _split(module: Module) -> tuple[list[Computation], list[Computation]]:
    entries = [own for own in module.computations if own.name == module.entry]
    return entries, [own for own in module.computations if own is not entries[0]]


class _Builder:
    def __init__(self, module: Module) -> None:
        op_names = (own.metadata.op_name for each in module.computations for own in each.instructions)
        self._is_from_jax = any(name.startswith(("jit(", "pjit(", "pmap(")) for name in op_names)
        self.forms: dict[Form, _Shared] = {}
        self._edges_left = MAX_TUPLE_EDGES
        self._located, self._typed, self._offsets = cache(self._with_metadata), cache(self._with_type), cache(_offsets)

    def body(self, computation: Computation, *, is_entry: bool) -> _Body:
        values: dict[str, _Value] = {}
        nodes, parameters, side_effects = [], [], []
        for instruction in computation.instructions:
            name, form, operands, metadata, offset = instruction
            try:
                read = [values[operand] for operand in operands]
            except KeyError as error:
                raise Refused(
                    f"{shorten(name)} reads {shorten(error.args[0])}, which isn't defined before it", offset
                ) from None
            form = form if form.type else self._typed(form, _inferred_type(instruction, read))
            attrs, types, common = self.forms.get(form) or self._share(form)
            if metadata.op_name or metadata.location:
                common = self._located(form, metadata)
            if form.opcode == "conditional":
                starts = tuple(accumulate(len(own.arrays) for own in read))
                common = common._replace(attrs={"branch_inputs": starts})
            node = Node(name, form.opcode, self._inputs(instruction, read), "", attrs, types, common=common)
            arrays = (name,) if len(types) == 1 else tuple([f"{name}:{port}" for port in range(len(types))])
            values[name] = _Value(form.type or TupleType(()), arrays)
            if form.parameter_number is None:
                nodes.append(node)
            else:
                body_nodes, arguments = _parameter(node, is_entry=is_entry)
                nodes += body_nodes
                parameters.append((form.parameter_number, arguments))
            if form.opcode in _SIDE_EFFECTS or "custom_call_has_side_effect" in form.attrs:
                side_effects.append(name)
        arguments = [node for _, own in sorted(parameters, key=lambda pair: pair[0]) for node in own]
        return _Body(nodes, arguments, values[computation.root], tuple(side_effects))

    def _inputs(self, instruction: Instruction, read: Sequence[_Value]) -> tuple[str, ...]:
        form = instruction.form
        if form.opcode == "get-tuple-element":
            whole, index = _element(instruction, read)
            inputs = read[0].arrays[self._offsets(whole)[index] : self._offsets(whole)[index + 1]]
        else:
            inputs = tuple([array for own in read for array in own.arrays])
        self._edges_left -= len(inputs) - len(read)
        if self._edges_left < 0:
            raise Refused(f"its tuples make over {MAX_TUPLE_EDGES:,} edges, which is the limit", instruction.offset)
        return (*inputs, *(f"^{name}" for name in names_in(form.attrs[CONTROL]))) if CONTROL in form.attrs else inputs

    def _share(self, form: Form) -> _Shared:
        types = leaves(form.type or TupleType(()))
        values: dict[str, AttrValue] = dict(as_values(form.attrs))
        if form.literal:
            values["value"] = Tensor(types[0].dtype.name, types[0].shape.dims, form.literal)
        attrs = LoadedAttrs(values)
        attrs.fingerprint = form
        self.forms[form] = _Shared(attrs, types, kinds.common_form(form, attrs, types))
        return self.forms[form]

    def _with_metadata(self, form: Form, metadata: Metadata) -> CommonForm:
        scope = scope_of(metadata.op_name, is_from_jax=self._is_from_jax)
        return self.forms[form].common._replace(scope=scope, location=metadata.location)

    def _with_type(self, form: Form, kind: Type) -> Form:
        return replace(form, type=kind)


def _offsets(whole: TupleType) -> list[int]:
    """Where the arrays of each element start."""
    return list(accumulate((len(leaves(element)) for element in whole.elements), initial=0))


def _element(instruction: Instruction, read: Sequence[_Value]) -> tuple[TupleType, int]:
    whole, written = read[0].type if read else None, instruction.form.attrs.get("index", "")
    if not (
        isinstance(whole, TupleType) and re.fullmatch("[0-9]{1,9}", written) and int(written) < len(whole.elements)
    ):
        raise Refused(f"{shorten(instruction.name)} takes an element that its operand lacks", instruction.offset)
    return whole, int(written)


def _inferred_type(instruction: Instruction, read: Sequence[_Value]) -> Type:
    """Of an instruction that states none. Its shape is left to inference."""
    opcode = instruction.form.opcode
    if opcode == "get-tuple-element":
        whole, index = _element(instruction, read)
        return whole.elements[index]
    arrays = [own.type for own in read if isinstance(own.type, TensorType)]
    if not arrays or len(arrays) < len(read):
        raise Refused(f"{shorten(instruction.name)} needs a shape before its opcode", instruction.offset)
    if opcode == "tuple":
        return TupleType(tuple(arrays))
    like = array_type("pred[]") if opcode in ("compare", "is-finite") else arrays[-1 if opcode == "select" else 0]
    return TensorType(like.dtype, Shape(None))


def _parameter(node: Node, *, is_entry: bool) -> tuple[list[Node], list[Node]]:
    """Its nodes in the body, and its arguments. A tuple hands on one argument for each of its arrays."""
    common, types = node.common or CommonForm(""), node.result_types or ()
    if is_entry:
        fed = replace(node, common=common._replace(kind="Placeholder"))
        return [fed], [fed]
    if len(types) == 1:
        return [], [Node(node.name, node.op, (), "", node.attrs, types, common=common._replace(kind="_Arg"))]
    hidden = CommonForm("_Arg", is_operator=False)
    arguments = [
        Node(f"{node.name}{{{n}}}", "_Arg", (), "", NO_ATTRS, (own,), common=hidden) for n, own in enumerate(types)
    ]
    return [replace(node, inputs=tuple(own.name for own in arguments))], arguments


def _function(name: str, body: _Body) -> Function:
    inputs = tuple(ArgSpec(own.name, (own.result_types or ())[0].dtype) for own in body.arguments)
    outputs = tuple(ArgSpec(f"result_{n}", kind.dtype) for n, kind in enumerate(leaves(body.result.type)))
    returns = dict(zip((arg.name for arg in outputs), body.result.arrays, strict=True))
    spec = OpSpec(name, inputs, outputs, (), NO_ATTRS)
    return Function(spec, tuple(body.nodes), tuple(body.arguments), returns, body.side_effects, NO_ATTRS)


def _signature(key: str, body: _Body) -> Signature:
    def described(name: str, kind: TensorType) -> SignatureTensor:
        return SignatureTensor(name.removesuffix(":0"), name, kind.dtype.name, kind.shape.dims)

    inputs = (
        described(f"{own.name}:{n}", kind) for own in body.arguments for n, kind in enumerate(own.result_types or ())
    )
    names = (name if ":" in name else f"{name}:0" for name in body.result.arrays)
    outputs = map(described, names, leaves(body.result.type))
    return Signature(key, tuple(inputs), tuple(outputs), body.side_effects, is_implied=True)


def _is_partitioned(module: Module, builder: _Builder) -> bool:
    if any(_NOT_YET_PARTITIONED.fullmatch(form.attrs.get("custom_call_target", "")) for form in builder.forms):
        return False
    return module.is_compiled_for_several or any(shared.common.kind in COLLECTIVES for shared in builder.forms.values())


def _newer_names(forms: Collection[Form]) -> list[str]:
    opcodes = {form.opcode for form in forms if kinds.plain_opcode(form.opcode) not in kinds.OPCODES}
    return sorted(opcodes) + sorted({key for form in forms for key in form.attrs} - kinds.ATTRS)
