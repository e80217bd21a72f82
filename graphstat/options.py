"""What a user can say about a graph beside the file: which nodes, and which input shapes."""

import keyword
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import TypeAlias

from graphstat.errors import GraphstatError, require_choice, shorten
from graphstat.ir.graph import Node
from graphstat.ir.polynomial import BATCH
from graphstat.ir.shape import MAX_ELEMENTS, MAX_RANK, Dims

VIEWS = ("file", "model", "optimized")

_AMOUNT = r"(?P<number>[0-9]{1,30}(\.[0-9]{1,30})?(e[0-9]{1,2})?) ?((?P<prefix>[kmgt])(?P<binary>i)?)?b?"
_RESERVED = ("min", "max", "flops", "peak_bytes", "total_bytes")  # in formulas, and beside the sizes of a sweep

GivenShape: TypeAlias = Sequence[int | str | None]
"""A string names an open dimension. None leaves it as it is."""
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
    inputs: Mapping[str, GivenShape] = field(default_factory=dict)
    """Shapes by tensor name, node name or signature key."""
    batch: int | None = None
    """The same as the size `batch`."""
    sizes: Mapping[str, int | Sequence[int]] = field(default_factory=dict)
    """Values of named sizes. `count_cost` also takes several for each."""
    rules: Mapping[str, ShapeRule] = field(default_factory=dict)
    """By op. They take the place of graphstat's own."""

    def __post_init__(self) -> None:
        for name, shape in (*self.inputs.items(), *self.choices.items()):
            numbers = [size for size in shape if not isinstance(size, str | None)]
            if len(shape) > MAX_RANK or not all(0 <= size <= MAX_ELEMENTS for size in numbers):
                raise GraphstatError(f"{shorten(name)} has a size or a rank that no tensor can have.")
        for name in self.own_names:
            if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name) or name in _RESERVED:
                raise GraphstatError(f"{shorten(name)} can't be the name of a size. Use a word such as length.")
        if not all(self.choices.values()):
            raise GraphstatError("A size needs a value.")
        if self.batch is not None and self.choices[BATCH] != [self.batch]:
            raise GraphstatError("--batch is the same as --size batch, and the two differ. Leave one out.")

    @property
    def choices(self) -> dict[str, list[int]]:
        """The values of each size that has any."""
        sizes = self.sizes if self.batch is None else {BATCH: self.batch, **self.sizes}
        return {name: list(own) if isinstance(own, Iterable) else [own] for name, own in sizes.items()}

    @property
    def values(self) -> dict[str, int]:
        if several := [name for name, own in self.choices.items() if len(own) > 1]:
            raise GraphstatError(f"Only cost takes several values for a size, so give {shorten(several[0])} one.")
        return {name: int(own[0]) for name, own in self.choices.items()}

    @property
    def own_names(self) -> list[str]:
        """Those that the user has put in the inputs' shapes."""
        return [size for shape in self.inputs.values() for size in shape if isinstance(size, str)]

    @property
    def key(self) -> tuple[object, ...]:
        """It has the names of the sizes, and not their values."""
        shapes = tuple((name, tuple(shape)) for name, shape in self.inputs.items())
        return shapes, frozenset(self.choices), *self.rules.items()

    @property
    def sets_inputs(self) -> bool:
        return bool(self.inputs or self.choices)


def amount(written: str) -> Fraction | None:
    """Of a number with a unit: 2G and 2GB are decimal, and 2GiB is binary."""
    parts = re.fullmatch(_AMOUNT, written.strip().lower().replace(",", ""))
    if parts is None:
        return None
    unit: int = (1024 if parts["binary"] else 1000) ** " kmgt".index(parts["prefix"] or " ")
    return Fraction(parts["number"]) * unit


def byte_count(written: str, option: str) -> int:
    if (nbytes := amount(written)) is None:
        raise GraphstatError(f"{option} takes a size such as 500MiB or 20GiB, not {shorten(written)}.")
    return int(nbytes)


EVERYTHING = Selection()
FILE_SHAPES = ShapeOptions()
