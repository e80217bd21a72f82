"""What a user can say about a graph beside the file: which nodes, and which input shapes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TypeAlias

from graphstat.errors import GraphstatError, require_choice, shorten
from graphstat.ir.graph import Node
from graphstat.ir.shape import MAX_ELEMENTS, MAX_RANK, Dims

VIEWS = ("file", "model", "optimized")

ShapeRule: TypeAlias = Callable[[Node, Sequence[Dims]], Sequence[Dims]]
"""From a node and the shapes of its data inputs to the shapes of its outputs. It may raise ValueError to say that
they don't fit."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """With nothing set: the main graph and every function body, each once.

    Different fields intersect, and the items of one field unite.
    """

    function: str | None = None
    """Look inside this function in place of the main graph."""
    view: str | None = None
    """`file`, `model` or `optimized`. Each command has its own default."""
    fetch: Sequence[str] = ()
    """The nodes that the model is to give, in place of its outputs."""
    reachable: bool = False
    """Only the functions that the main graph, or `function`, calls."""
    signature: str | None = None
    upstream_of: Sequence[str] = ()
    downstream_of: Sequence[str] = ()
    hops: int | None = None
    names: Sequence[str] = ()
    """Glob patterns, as are `ops` and `devices`."""
    ops: Sequence[str] = ()
    devices: Sequence[str] = ()
    clusters: Sequence[str] = ()
    attrs: Sequence[str] = ()
    """`KEY` or `KEY=VALUE`."""

    def __post_init__(self) -> None:
        for option in fields(self):  # one string is one item, not a list of letters
            if option.default == () and isinstance(value := getattr(self, option.name), str):
                object.__setattr__(self, option.name, (value,))
        require_choice("view", self.view, VIEWS)
        if self.fetch and self.view == "file":
            raise GraphstatError("--fetch picks the model's outputs, so it needs --view model or --view optimized.")
        if self.hops is not None and (self.hops < 0 or not (self.upstream_of or self.downstream_of)):
            raise GraphstatError("Hops are 0 or more, and limit a walk: give --upstream-of or --downstream-of too.")

    @property
    def is_walk(self) -> bool:
        return bool(self.upstream_of or self.downstream_of) or (self.signature is not None and self.function is None)

    @property
    def has_tests(self) -> bool:
        return bool(self.names or self.ops or self.devices or self.clusters or self.attrs)


@dataclass(frozen=True, kw_only=True)
class ShapeOptions:
    inputs: Mapping[str, Sequence[int | None]] = field(default_factory=dict)
    """Shapes by tensor name, node name or signature key. None is an unknown dimension."""
    batch: int | None = None
    """The first dimension of every input in which it is unknown."""
    rules: Mapping[str, ShapeRule] = field(default_factory=dict)
    """By op. They take the place of graphstat's own."""

    def __post_init__(self) -> None:
        for name, shape in {**self.inputs, "The batch": [self.batch]}.items():
            if len(shape) > MAX_RANK or not all(size is None or 0 <= size <= MAX_ELEMENTS for size in shape):
                raise GraphstatError(f"{shorten(name)} has a size or a rank that no tensor can have.")

    @property
    def key(self) -> Hashable:
        return tuple((name, tuple(shape)) for name, shape in self.inputs.items()), self.batch, *self.rules.items()

    @property
    def sets_inputs(self) -> bool:
        return bool(self.inputs) or self.batch is not None


EVERYTHING = Selection()
FILE_SHAPES = ShapeOptions()
