"""A graph as its file states it. It may be broken: nothing here is checked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from graphstat.diagnostics import Diagnosed, Diagnostic
from graphstat.ir.attrs import NO_ATTRS, Attrs, AttrValue, FunctionRef
from graphstat.ir.dtypes import DType
from graphstat.ir.op import OpSpec
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import Dims, Shape
from graphstat.ir.tensor import Tensor
from graphstat.ir.weight import Weight

INITIALIZER = "modelInitializer"
"""A TF.js model's second graph, which fills its tables, is the function of this name."""
IN_CALLER = "./"
"""Starts a scope that is inside that of its function's caller."""

# The attrs that a reader adds.
BLOCK = "_block"
"""In a body of several blocks: the body's name, and the label of the node's block."""
SUCCESSORS = "_successors"
"""The labels of the blocks that a branch may lead to."""
MESHES = "_meshes"
"""The definition of each mesh that the node's shardings name, as in `@mesh = <["x"=2]>`."""
RESULT_SHARDINGS = "_result_shardings"
"""For each output, the sharding with which its function returns it. Empty where that is not stated."""


class TensorType(NamedTuple):
    dtype: DType
    shape: Shape
    written: str | None = None
    """As the file spells it."""
    contents: "TensorType | None" = None
    """What a resource holds."""
    is_control: bool = False
    """It only orders ops."""
    holds_data: bool = True
    name: str | None = None
    """Of the tensor, in a format that names tensors and not nodes."""
    quantization: Quantization | None = None
    planned_shape: tuple[int, ...] | None = None
    """What a runtime allocates until an input is resized."""

    @property
    def holds_plain_integers(self) -> bool:
        return (self.dtype.name or "").startswith(("int", "uint")) and not self.quantization


class Origin(NamedTuple):
    """The node of the file that a node came from, or that it was made to serve."""

    name: str
    function: str | None
    added: tuple[str, str] | None = None
    """If a clustering pass added it: the node that it was made from, and the pass."""


class Rewrite(NamedTuple):
    """What a rewrite did with a node."""

    reason: str
    successor: str | None = None
    """The node that gives its result now."""


class Buffer(NamedTuple):
    name: str
    type: str
    bytes: int
    purpose: str


class Allocation(NamedTuple):
    bytes: int
    purpose: str
    """`parameter`, `output`, `constant` or `temporary`."""
    buffers: tuple[Buffer, ...]
    """Those that take turns in it."""


class CommonForm(NamedTuple):
    """What a node does, in the terms of `ops/`, where its file has other terms."""

    kind: str
    attrs: Attrs = NO_ATTRS
    """Those that the file spells in another way. They come before the node's own."""
    scope: str | None = None
    """Where that isn't in its name."""
    is_operator: bool = True
    """Else it stands for an input or a constant, which its format has no op for."""
    location: str | None = None
    """In the user's program, as `file:line`."""


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    op: str
    """As the file spells it, for people. An analysis asks for `kind`."""
    inputs: tuple[str, ...]
    """As written: `x`, `x:1`, `^x`, and in a function body `x:output_name:0`."""
    device: str
    attrs: Attrs
    """As written: an attr left at its default may be missing."""
    result_types: tuple[TensorType, ...] | None = field(default=None, repr=False)
    """For a format that states the type of each output. They take the place of the op's signature."""
    regions: tuple["Function", ...] = field(default=(), repr=False)
    """Bodies nested in the node. Each has a name that is unique in the graph, and gets outer values as arguments."""
    origin: Origin | None = field(default=None, repr=False, compare=False)
    """None for a node that is where the file has it."""
    common: CommonForm | None = field(default=None, repr=False, compare=False)

    @property
    def kind(self) -> str:
        """What it does, whatever the format: the name of a TensorFlow op, or of one that `ops/rows/` adds."""
        return self.op if self.common is None else self.common.kind

    @property
    def data_inputs(self) -> list[str]:
        return [written for written in self.inputs if not written.startswith("^")]

    @property
    def control_inputs(self) -> list[str]:
        return [written for written in self.inputs if written.startswith("^")]

    @property
    def is_operator(self) -> bool:
        return self.common is None or self.common.is_operator

    @property
    def name_before_clustering(self) -> str:
        return self.origin.added[0] if self.origin and self.origin.added else self.name


@dataclass(frozen=True, slots=True)
class Function:
    spec: OpSpec
    nodes: tuple[Node, ...]
    arguments: tuple[Node, ...]
    """An `_Arg` node for each input, with whatever the function records about it as attrs. Not among `nodes`."""
    returns: Mapping[str, str]
    """Output name to the tensor that it returns, written like an input."""
    control_returns: tuple[str, ...]
    attrs: Attrs

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def size(self) -> int:
        """Its nodes as its file counts them. In HLO, an argument is one."""
        return len(self.nodes) + sum(own.op != "_Arg" for own in self.arguments)


@dataclass(frozen=True, slots=True)
class SignatureTensor:
    key: str
    name: str
    dtype: str | None
    shape: Dims


@dataclass(frozen=True, slots=True)
class Signature:
    """An entry point of a SavedModel, a MetaGraph, a TF.js model or a TFLite model."""

    key: str
    inputs: tuple[SignatureTensor, ...]
    outputs: tuple[SignatureTensor, ...]
    targets: tuple[str, ...] = ()
    """Nodes that also run, although no output needs them."""
    is_implied: bool = False
    """The file has inputs and outputs, and doesn't call them a signature."""

    @property
    def is_internal(self) -> bool:
        return self.key.startswith("__")


class SavedFunction(NamedTuple):
    path: str
    """The attributes that lead to it from the saved object."""
    name: str
    captures: tuple[Weight | str | None, ...]
    """For its last arguments: a variable, the name of a constant of the main graph, or None for another resource."""


class Section(NamedTuple):
    """A part of an MLIR file or a stage of an HLO module, with the names of its main nodes and of its functions."""

    number: int
    title: str | None
    nodes: frozenset[str]
    functions: frozenset[str]


class NumberedTensor(NamedTuple):
    type: TensorType
    storage: Literal["none", "state", "flatbuffer", "appended"]
    """Where its values are. Those of a large model are appended to the flatbuffer, or are in another file."""
    value: Tensor | None = None
    """Of a constant that is read."""


class Operator(NamedTuple):
    node: Node
    inputs: Sequence[int]
    """The numbers of tensors, as are the outputs. One that is left out is negative."""
    outputs: Sequence[int]
    is_builtin: bool


class Schedule(NamedTuple):
    """A TFLite subgraph as a runtime takes it: every tensor, used or not, and the operators in the order they run."""

    name: str
    function: str | None
    """Where its nodes are."""
    tensors: Sequence[NumberedTensor]
    inputs: Sequence[int]
    outputs: Sequence[int]
    operators: Sequence[Operator]


@dataclass(frozen=True)
class Graph(Diagnosed):
    nodes: tuple[Node, ...] = field(repr=False)
    functions: tuple[Function, ...] = field(default=(), repr=False)
    producer: int | None = None
    container: str = "graphdef"
    signatures: tuple[Signature, ...] = field(default=(), repr=False)
    tags: tuple[str, ...] = ()
    declared_ops: tuple[OpSpec, ...] = field(default=(), repr=False)
    """The op signatures that a MetaGraph carries, custom ops among them."""
    gradients: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Pairs of a function or op and the function that is its gradient."""
    file: str = field(default="", compare=False)
    diagnostics: tuple[Diagnostic, ...] = field(default=(), compare=False)
    """What the loader skipped or chose."""
    tensorflow_version: str | None = None
    saved_variables: tuple[Weight, ...] = field(default=(), repr=False)
    """As a TF2 SavedModel's objects describe them, without values."""
    saved_functions: tuple[SavedFunction, ...] = field(default=(), repr=False)
    entry_function: str | None = field(default=None, repr=False)
    """The one that stands for the file, if its main graph only defines functions."""
    trainable_nodes: frozenset[str] | None = field(default=None, repr=False)
    """The variables that a TF1 MetaGraph lists as trainable."""
    restore_node: str | None = field(default=None, repr=False)
    """The node that a MetaGraph runs to load its checkpoint."""
    live_variables: tuple[Weight, ...] = field(default=(), repr=False, compare=False)
    min_consumer: int = field(default=0, repr=False)
    bad_consumers: tuple[int, ...] = field(default=(), repr=False)
    """The GraphDef versions that must not read it, beside those below `min_consumer`."""
    sections: tuple[Section, ...] = field(default=(), repr=False)
    dump_folder: str | None = field(default=None, repr=False, compare=False)
    """The folder of dumps from which the file was picked."""
    is_partitioned: bool = field(default=False, repr=False)
    """It is the share of one of several devices."""
    read_allocations: Callable[[], tuple[Allocation, ...]] = field(default=tuple, repr=False, compare=False)
    """The memory that a compiler has planned for it, which another file states."""
    read_location: Callable[[Origin], str | None] | None = field(default=None, repr=False, compare=False)
    """Where the user's program made a node, in a format that keeps this apart from the nodes."""
    metadata: Mapping[str, Tensor] = field(default_factory=dict, repr=False)
    """By name, the bytes that tools have left in the file."""
    schedules: tuple[Schedule, ...] = field(default=(), repr=False, compare=False)
    """As in the file, whatever the view."""
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict, repr=False, compare=False)
    """In a view: by name, the nodes of the file that a rewrite removed or replaced."""
    _analyses: dict[object, dict[object, object]] = field(default_factory=dict, init=False, repr=False, compare=False)
    """By their kind and their options. Only the Program uses it."""

    @cached_property
    def all_functions(self) -> tuple[Function, ...]:
        """The library, then the bodies that are nested in nodes."""
        functions = [*self.functions, *_regions(self.nodes)]
        for function in functions:
            functions += _regions(function.nodes)
        return tuple(functions)

    @cached_property
    def function_by_name(self) -> Mapping[str, Function]:
        return {function.name: function for function in reversed(self.all_functions)}

    def bodies(self) -> Iterator[tuple[str | None, tuple[Node, ...]]]:
        """The main graph's nodes under None, then each function's under its name."""
        yield None, self.nodes
        for function in self.all_functions:
            yield function.name, function.nodes

    def tensors(self) -> list[Tensor]:
        """Each one that is an attr of a node, in any body."""
        values = (value for _, nodes in self.bodies() for node in nodes for value in node.attrs.values())
        return [value for value in values if isinstance(value, Tensor)]

    def callees(self, node: Node) -> list[str]:
        """The functions that the node runs: as its op, through an attr, or nested in it."""
        if not self.all_functions:
            return []
        names = [node.op]
        for value in node.attrs.values():
            if isinstance(value, FunctionRef | tuple):
                names += function_names(value)
        names += [region.name for region in node.regions]
        return [name for name in names if name in self.function_by_name]


def _regions(nodes: tuple[Node, ...]) -> list[Function]:
    return [region for node in nodes if node.regions for region in node.regions]


def function_names(value: AttrValue) -> Iterator[str]:
    if isinstance(value, FunctionRef):
        yield value.name
        for inner in value.attrs.values():
            yield from function_names(inner)
    elif isinstance(value, tuple) and value and isinstance(value[-1], FunctionRef):
        for item in value:
            yield from function_names(item)


class TensorRef(NamedTuple):
    """An input as written, taken apart."""

    node: str
    port: int | None
    """None for a control input. With an `output`, the index within that output."""
    output: str | None = None

    @classmethod
    def parse(cls, written: str) -> "TensorRef":
        if written.startswith("^"):
            return cls(written[1:], None)
        head, colon, tail = written.rpartition(":")
        if not (colon and tail.isascii() and tail.isdigit() and len(tail) < 10):
            return cls(written, 0)
        node, colon, output = head.rpartition(":")
        return cls(node, int(tail), output) if colon else cls(head, int(tail))
