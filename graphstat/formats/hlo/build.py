"""From a module to a Graph. A tuple's arrays are the ports of one node, so they are followed like any other tensor."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import accumulate, chain
from operator import itemgetter
from typing import NamedTuple

from graphstat.diagnostics import diagnostic
from graphstat.errors import shorten
from graphstat.formats.hlo import kinds
from graphstat.formats.hlo.attrs import CONTROL, as_values, names_in
from graphstat.formats.hlo.opcodes import ATTRS, OPCODES, function_name
from graphstat.formats.hlo.scopes import scope_of
from graphstat.formats.hlo.syntax import NO_METADATA, Computation, Form, Instruction, Module, TupleType, Type, leaves
from graphstat.formats.hlo.unstated import unstated_type
from graphstat.formats.reading import Refused
from graphstat.ir.attrs import NO_ATTRS, Attrs, LoadedAttrs
from graphstat.ir.graph import CommonForm, Function, Graph, Node, Signature, SignatureTensor, TensorType
from graphstat.ir.op import ArgSpec, OpSpec
from graphstat.ir.tensor import Tensor
from graphstat.ops.families import COLLECTIVES

MAX_TUPLE_EDGES = 5_000_000
"""Each maker and each reader of a tuple has one for each of its arrays."""
_SIDE_EFFECTS = ("infeed", "outfeed", "send", "recv", "send-done", "recv-done", "rng-get-and-update-state")
_ELEMENT_READERS = kinds.RESULT_READERS | {"get-tuple-element"}
_HIDDEN = CommonForm("_Arg", is_operator=False)
_NOT_YET_PARTITIONED = re.compile(r'"(?:Sharding|SPMDFullToShardShape|xla\.sdy\..*)"')


class _Shared(NamedTuple):
    """What the nodes of one form have in common."""

    attrs: LoadedAttrs
    types: tuple[TensorType, ...]
    common: CommonForm
    controls: tuple[str, ...]
    has_side_effect: bool


class _Body:
    def __init__(self, root: str) -> None:
        self.root = root
        self.nodes: list[Node] = []
        self.parameters: list[tuple[int, list[Node]]] = []
        self.side_effects: list[str] = []
        self.types: dict[str, Type] = {}
        self.plain: set[str] = set()
        """The instructions that have one array, which their name stands for."""
        self.ports: dict[str, tuple[str, ...]] = {}
        """The arrays of the others."""

    def arrays(self, name: str) -> tuple[str, ...]:
        """As inputs spell them."""
        return self.ports.get(name, (name,))

    @property
    def arguments(self) -> tuple[Node, ...]:
        """In the order of the parameters' numbers."""
        return tuple([node for _, own in sorted(self.parameters, key=itemgetter(0)) for node in own])


def to_graph(module: Module) -> Graph:
    builder = _Builder(module)
    bodies = {own.name: builder.body(own, is_entry=own.name == module.entry) for own in module.computations}
    main = bodies.pop(module.entry)
    return Graph(
        nodes=tuple(main.nodes),
        functions=tuple(map(_function, bodies, bodies.values())),
        container="hlo",
        signatures=(_signature(module.name or module.entry, main),),
        is_partitioned=_is_partitioned(module, builder),
        diagnostics=(diagnostic("newer-hlo", newer),) if (newer := _newer_names(builder.forms)) else (),
    )


class _Builder:
    def __init__(self, module: Module) -> None:
        op_names = {own.metadata.op_name for each in module.computations for own in each.instructions}
        is_from_jax = any(name.startswith(("jit(", "pjit(", "pmap(")) for name in op_names)
        self._scope = cache(partial(scope_of, is_from_jax=is_from_jax))
        self._meshes = module.frontend_attributes
        self.forms: dict[Form, _Shared] = {}
        self._results: dict[str, Type] = {}
        self._edges_left = MAX_TUPLE_EDGES

    def body(self, computation: Computation, *, is_entry: bool) -> _Body:
        body = _Body(computation.root)
        for instruction in computation.instructions:
            self._add(body, instruction, is_entry)
        self._results[computation.name] = body.types[computation.root]
        return body

    def _add(self, body: _Body, instruction: Instruction, is_entry: bool) -> None:
        name, form, operands, metadata, _ = instruction
        if name in body.types:
            raise _refusal(instruction, "is already the name of an instruction")
        inputs = self._inputs(body, instruction)
        kind = form.type or self._unstated_type(body, instruction)
        if form.type is None:
            form = replace(form, type=kind)
        attrs, types, common, controls, has_side_effect = self.forms.get(form) or self._share(form, kind)
        if metadata != NO_METADATA:
            common = common._replace(scope=self._scope(metadata.op_name), location=metadata.location)
        if form.opcode == "conditional":
            starts = tuple(accumulate(len(body.arrays(operand)) for operand in operands))
            common = common._replace(attrs={"branch_inputs": starts})
        body.types[name] = kind
        if len(types) == 1:
            body.plain.add(name)
        else:
            self._count_edges(instruction, len(types))
            body.ports[name] = tuple([f"{name}:{port}" for port in range(len(types))])
        if has_side_effect:
            body.side_effects.append(name)
        if form.parameter_number is None:
            body.nodes.append(Node(name, form.opcode, inputs + controls, "", attrs, types, (), None, common))
        else:
            nodes, arguments = _parameter(name, attrs, types, common, is_entry=is_entry)
            body.nodes += nodes
            body.parameters.append((form.parameter_number, arguments))

    def _inputs(self, body: _Body, instruction: Instruction) -> tuple[str, ...]:
        operands = instruction.operands
        if body.plain.issuperset(operands) and instruction.form.opcode not in _ELEMENT_READERS:
            return tuple(operands)
        if unknown := [operand for operand in operands if operand not in body.types]:
            raise _refusal(instruction, f"reads {shorten(unknown[0])}, which isn't defined before it")
        read = list(map(body.arrays, operands))
        if instruction.form.opcode in _ELEMENT_READERS:
            whole, index = _element(body, instruction)
            read = [read[0][whole.starts[index] : whole.starts[index + 1]]]
        self._count_edges(instruction, sum(map(len, read)))
        return tuple(chain.from_iterable(read))

    def _count_edges(self, instruction: Instruction, count: int) -> None:
        self._edges_left -= count
        if self._edges_left < 0:
            raise Refused(f"its tuples make over {MAX_TUPLE_EDGES:,} edges, which is the limit", instruction.offset)

    def _unstated_type(self, body: _Body, instruction: Instruction) -> Type:
        if instruction.form.opcode in _ELEMENT_READERS:
            whole, index = _element(body, instruction)
            return whole.elements[index]
        kind = unstated_type(instruction.form, [body.types[own] for own in instruction.operands], self._results)
        if kind is None:
            raise _refusal(instruction, "needs a shape before its opcode")
        return kind

    def _share(self, form: Form, kind: Type) -> _Shared:
        types, values = leaves(kind), as_values(form.attrs)
        if form.literal:
            values["value"] = Tensor(types[0].dtype.name, types[0].shape.dims, form.literal)
        attrs = LoadedAttrs(values)
        attrs.fingerprint = form
        common = kinds.common_form(form, attrs, types, self._meshes)
        controls = tuple(f"^{name}" for name in names_in(form.attrs[CONTROL])) if CONTROL in form.attrs else ()
        has_side_effect = form.opcode in _SIDE_EFFECTS or values.get("custom_call_has_side_effect") is True
        self.forms[form] = _Shared(attrs, types, common, controls, has_side_effect)
        return self.forms[form]


def _refusal(instruction: Instruction, problem: str) -> Refused:
    return Refused(f"{shorten(instruction.name)} {problem}", instruction.offset)


def _element(body: _Body, instruction: Instruction) -> tuple[TupleType, int]:
    form, operands = instruction.form, instruction.operands
    whole = body.types[operands[0]] if operands else None
    index = "1" if form.opcode in kinds.RESULT_READERS else form.attrs.get("index", "")
    if not (
        isinstance(whole, TupleType) and index.isdecimal() and len(index) < 10 and int(index) < len(whole.elements)
    ):
        raise _refusal(instruction, "takes an element that its operand lacks")
    return whole, int(index)


def _parameter(
    name: str, attrs: Attrs, types: tuple[TensorType, ...], common: CommonForm, *, is_entry: bool
) -> tuple[list[Node], list[Node]]:
    """Its nodes in the body, and its arguments. A tuple hands on one argument for each of its arrays."""
    if len(types) == 1 or (is_entry and types):
        own_kind = CommonForm("Placeholder" if is_entry else "_Arg", *common[1:])
        node = Node(name, "parameter", (), "", attrs, types, (), None, own_kind)
        return [node] if is_entry else [], [node]
    arguments = [
        Node(f"{name}{{{n}}}", "_Arg", (), "", NO_ATTRS, (own,), common=_HIDDEN) for n, own in enumerate(types)
    ]
    return [Node(name, "parameter", tuple(own.name for own in arguments), "", attrs, types, common=common)], arguments


def _function(name: str, body: _Body) -> Function:
    arguments = body.arguments
    inputs = tuple([ArgSpec(own.name, (own.result_types or ())[0].dtype) for own in arguments])
    outputs = _outputs(body.types[body.root])
    returns = {arg.name: array for arg, array in zip(outputs, body.arrays(body.root), strict=True)}
    spec = OpSpec(function_name(name), inputs, outputs, (), NO_ATTRS)
    return Function(spec, tuple(body.nodes), arguments, returns, tuple(body.side_effects), NO_ATTRS)


@lru_cache(256)
def _outputs(result: Type) -> tuple[ArgSpec, ...]:
    return tuple(ArgSpec(f"result_{n}", kind.dtype) for n, kind in enumerate(leaves(result)))


def _signature(key: str, body: _Body) -> Signature:
    def described(name: str, kind: TensorType) -> SignatureTensor:
        return SignatureTensor(name.removesuffix(":0"), name, kind.dtype.name, kind.shape.dims)

    inputs = (
        described(f"{own.name}:{n}", kind) for own in body.arguments for n, kind in enumerate(own.result_types or ())
    )
    names = (name if ":" in name else f"{name}:0" for name in body.arrays(body.root))
    outputs = map(described, names, leaves(body.types[body.root]))
    return Signature(key, tuple(inputs), tuple(outputs), tuple(body.side_effects), is_implied=True)


def _is_partitioned(module: Module, builder: _Builder) -> bool:
    if any(_NOT_YET_PARTITIONED.fullmatch(form.attrs.get("custom_call_target", "")) for form in builder.forms):
        return False
    return module.is_compiled_for_several or any(shared.common.kind in COLLECTIVES for shared in builder.forms.values())


def _newer_names(forms: Collection[Form]) -> list[str]:
    opcodes = {form.opcode for form in forms if form.opcode not in OPCODES}
    return sorted(opcodes) + sorted({key for form in forms for key in form.attrs} - ATTRS)
