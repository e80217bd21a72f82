"""One subgraph as nodes: its operators, and a node for each input, constant and state that they read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

from graphstat.formats.names import UniqueNames
from graphstat.formats.stablehlo import kinds as stablehlo
from graphstat.formats.tflite.flatbuffer import Record, damaged
from graphstat.formats.tflite.kinds import common_form
from graphstat.formats.tflite.options import builtin_options, custom_options
from graphstat.formats.tflite.tensors import Tensors
from graphstat.ir.attrs import NO_ATTRS, Attrs
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import CommonForm, Node, Operator, Schedule, TensorType
from graphstat.ir.shape import Shape
from graphstat.ir.tensor import Tensor
from graphstat.ops.families import WEIGHT

NOT_OPERATORS = INPUT, CONSTANT, STATE, OMITTED = "Input", "Constant", "State", "Omitted"
_LEFT_OUT = -1  # in the place of an optional input
_NOTHING = TensorType(DType(None), Shape(None), holds_data=False)
_HAVE_WEIGHTS = ("CONV", "FULLY_CONNECTED", "BATCH_MATMUL", "LSTM", "RNN", "SVDF")
_UNPACK = ("DEQUANTIZE", "DENSIFY")


class Code(NamedTuple):
    op: str
    version: int
    is_builtin: bool


class Subgraph:
    def __init__(
        self,
        record: Record,
        tensors: Tensors,
        codes: Sequence[Code],
        function_name: Callable[[int], str],
        names: UniqueNames,
        input_kind: str,
    ) -> None:
        self._tensors, self._codes, self._function_name, self._names = tensors, codes, function_name, names
        self._sources: dict[int, str] = {}
        """By a tensor's index, how an input spells it."""
        self.body: list[Node] = []
        self._values: dict[int, Tensor] = {}
        self._operators: list[Operator] = []
        self.inputs, self.outputs = self._checked(record["inputs"]), self._checked(record["outputs"])
        self.arguments = [self._input(place, index, input_kind) for place, index in enumerate(self.inputs)]
        for operator in record["operators"]:
            self._add_operator(operator)
        self.results = [self.source_of(index) for index in self.outputs]
        self.body = _in_scopes(self.body)

    def source_of(self, index: int, reader: str = "") -> str:
        """A tensor that no earlier operator has written gets a node now."""
        if index not in self._sources:
            self.body.append(self._unwritten(index, reader))
        return self._sources[index]

    def type_of(self, index: int) -> TensorType:
        return self._tensors.types[index]

    def schedule(self, name: str, *, is_entry: bool) -> Schedule:
        tensors = [self._tensors.numbered(n, self._values.get(n)) for n in range(len(self._tensors.types))]
        return Schedule(name, None if is_entry else name, tensors, self.inputs, self.outputs, self._operators)

    @property
    def unread_operators(self) -> tuple[str, ...]:
        """The runtime runs every operator, whether or not an output needs it."""
        read = {written.rpartition(":")[0] for node in self.body for written in node.inputs}
        return tuple(node.name for node in self.body if node.is_operator and node.name not in read)

    def _checked(self, indices: Sequence[int], lowest: int = 0) -> Sequence[int]:
        if wrong := [index for index in indices if not lowest <= index < len(self._tensors.types)]:
            raise damaged(f"it refers to tensor {wrong[0]:,} of {len(self._tensors.types):,}")
        return indices

    def _name(self, index: int | None, otherwise: str) -> str:
        """A fused op's result has the names of all its parts, with semicolons between them. The main one is last."""
        written = "" if index is None else self.type_of(index).name or ""
        last = written.rstrip(";").rpartition(";")[2].removesuffix(":0").replace(":", "_").lstrip("^")
        return self._names.claim(last or otherwise)

    def _input(self, place: int, index: int, kind: str) -> Node:
        attrs: Attrs = {"T": self.type_of(index).dtype, "index": place} if kind == "_Arg" else {}
        return self._leaf(index, INPUT, CommonForm(kind), attrs)

    def _leaf(self, index: int, op: str, common: CommonForm, attrs: Attrs = NO_ATTRS) -> Node:
        is_omitted = index == _LEFT_OUT
        name = self._name(None if is_omitted else index, op.lower())
        self._sources[index] = f"{name}:0"
        types = (_NOTHING if is_omitted else self.type_of(index),)
        return Node(name, op, (), "", MappingProxyType(attrs), types, common=common._replace(is_operator=False))

    def _unwritten(self, index: int, reader: str) -> Node:
        if index == _LEFT_OUT:
            return self._leaf(index, OMITTED, CommonForm("LiteNoValue"))
        value = None if self._tensors.is_state(index) else self._tensors.constant(index)
        if value is None:
            return self._leaf(index, STATE, CommonForm("LiteState"))
        self._values[index] = value
        kind = WEIGHT if _is_weight(value, reader) else "Const"
        common = CommonForm(kind, {"shared_name": self._tensors.storage(index)})
        return self._leaf(index, CONSTANT, common, {"value": value})

    def _add_operator(self, record: Record) -> None:
        if record["opcode_index"] >= len(self._codes):
            raise damaged(f"an operator has code {record['opcode_index']:,} of {len(self._codes):,}")
        code = self._codes[record["opcode_index"]]
        inputs = list(self._checked(record["inputs"], _LEFT_OUT))
        outputs = [index for index in self._checked(record["outputs"], _LEFT_OUT) if index != _LEFT_OUT]
        name = self._name(next(iter(outputs), None), code.op.lower())
        while inputs and inputs[-1] == _LEFT_OUT:
            inputs.pop()
        sources = tuple(self.source_of(index, code.op) for index in inputs)
        attrs = builtin_options(record, self._function_name) if code.is_builtin else custom_options(record, code.op)
        attrs["op_version"] = code.version
        types = tuple(map(self.type_of if code.op == "READ_VARIABLE" else self._result_type, outputs))
        common = _common_form(code, attrs, len(inputs), types)
        self.body.append(Node(name, code.op, sources, "", MappingProxyType(attrs), types, common=common))
        self._operators.append(Operator(self.body[-1], record["inputs"], outputs, code.is_builtin))
        self._sources |= {index: f"{name}:{port}" for port, index in enumerate(outputs)}

    def _result_type(self, index: int) -> TensorType:
        kind = self.type_of(index)
        return kind if self._tensors.has_rank(index) else kind._replace(shape=Shape(None))


def _in_scopes(nodes: Sequence[Node]) -> list[Node]:
    """A constant is in the scope of its first reader, with the operator that unpacks it: their names say little.

    The last operator's result is named after the model's output, so that one is in the scope of its weights.
    """
    stored: dict[str, list[str]] = {}  # for each such node: itself, and those that it is made from
    scopes: dict[str, str] = {}
    for node in nodes:
        sources = [written.rpartition(":")[0] for written in node.inputs]
        behind = [name for source in sources for name in stored.get(source, ()) if name not in scopes]
        if not node.is_operator:
            stored[node.name] = [node.name]
        elif node.op in _UNPACK and len(sources) == 1 and 0 < len(stored.get(sources[0], ())) <= len(_UNPACK):
            stored[node.name] = [*stored[sources[0]], node.name]
        elif "/" in node.name:
            scopes |= dict.fromkeys(behind, node.name.rpartition("/")[0])
        else:
            scope = next((name.rpartition("/")[0] for name in behind if "/" in name), "")
            scopes |= dict.fromkeys([*behind, node.name], scope)
    return [replace(own, common=own.common and own.common._replace(scope=scopes.get(own.name))) for own in nodes]


def _is_weight(value: Tensor, reader: str) -> bool:
    """Other constants are shapes, axes and single numbers."""
    return value.stands_for_floats and (value.size != 1 or any(part in reader for part in _HAVE_WEIGHTS))


def _common_form(code: Code, attrs: Attrs, inputs: int, types: Sequence[TensorType]) -> CommonForm:
    if not code.is_builtin:
        return CommonForm(code.op.removeprefix("Flex"))
    if code.op.startswith("STABLEHLO_"):
        return stablehlo.common_form(code.op.removeprefix("STABLEHLO_").lower(), attrs, types)
    if code.op == "RESHAPE" and inputs == 1:  # its result's type then has the shape
        return CommonForm("HloReshape")
    return common_form(code.op.lower(), attrs, types)
