"""The named sizes of a model, as every command lists, checks and words them."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.analyses.shapes.named_sizes import NamedSizes, contradictions
from graphstat.analyses.shapes.names import Dimension
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.ir.polynomial import BATCH
from graphstat.ops.families import ARGUMENTS, PLACEHOLDERS
from graphstat.program import Program
from graphstat.reports.report import NAME, Column, Table

_TURNS = re.compile(r"\w+_turns(_\d+)?")
_MOST_WORDED = 3


@dataclass(frozen=True, slots=True)
class NamedSize:
    name: str
    value: int | None
    source: str | None
    """`given` or `assumed`."""
    dimensions: tuple[str, ...]
    """Each as `KEY:AXIS`. A number of turns has the name of its loop."""
    depends_on: str = "input"
    """Or `data`, or `turns`."""


def listed(
    dimensions: Mapping[str, Sequence[Dimension]], values: Mapping[str, int], given: Collection[str]
) -> tuple[NamedSize, ...]:
    def row(name: str, own: Sequence[Dimension]) -> NamedSize:
        source = "given" if name in given else "assumed" if name in values else None
        labels = tuple(dict.fromkeys(dimension.label for dimension in own))
        kind = own[0].kind if own[0].kind in ("data", "turns") else "input"
        return NamedSize(name, values.get(name), source, labels, kind)

    return tuple(row(name, own) for name, own in dimensions.items())


def known_names(model: NamedSizes) -> set[str]:
    """Each dimension also keeps its own name."""
    return {*model.dimensions, *(dimension.name for dimension in model.inference.given.met)}


def require_names(given: Iterable[str], models: Iterable[NamedSizes], loops: Collection[str] | None = None) -> None:
    """A model without an open batch ignores that size, as one without `loops` does the turns."""
    lacking = {name for name in given if name != BATCH and (loops is not None or not _TURNS.fullmatch(name))}
    names = dict[str, None]()
    for model in models if lacking else ():
        names |= dict.fromkeys(model.dimensions)
        lacking -= {*known_names(model), *(loops or ())}
        if not lacking:
            return
    if lacking:
        known = shorten(", ".join([*names, *(loops or ())]), 400)
        advice = f"The names are {known}." if known else "The model has no open size."
        raise GraphstatError(f"No size is named {shorten(min(lacking))}. {advice}")


def require_possible(sizes: NamedSizes, given: Mapping[str, int]) -> None:
    """Raises GraphstatError if a node can't take these values, though it can take others."""
    if found := given and new_contradiction(sizes, given):
        raise GraphstatError(f"The graph can't take {in_words(given)}. {found}")


def new_contradiction(sizes: NamedSizes, values: Mapping[str, int], *, keeps_names: bool = True) -> str | None:
    found = contradictions(sizes.with_values(values, keeps_names=keeps_names), sizes.root)
    anyway = contradictions(sizes.inference, sizes.root) if found else {}
    return next((f"At {shorten(key[1])}: {reason}" for key, reason in found.items() if key not in anyway), None)


def in_words(values: Mapping[str, int]) -> str:
    pairs = [f"{shorten(name)}={value}" for name, value in values.items()]
    if len(pairs) <= _MOST_WORDED + 1:
        return ", ".join(pairs)
    return f"{', '.join(pairs[:_MOST_WORDED])} and {len(pairs) - _MOST_WORDED:,} more"


def at_sizes(sizes: Sequence[NamedSize], formula: str | None = None) -> str:
    """What stands beside a figure: the values that its formula needs, else all."""
    names = set(re.findall(r"\w+", formula)) if formula else {size.name for size in sizes}
    values = {size.name: size.value for size in sizes if size.name in names and size.value is not None}
    return f" at {in_words(values)}" if values else ""


def assumptions(sizes: Sequence[NamedSize]) -> list[Diagnostic]:
    values = {size.name: size.value or 0 for size in sizes if size.source == "assumed" and size.depends_on != "turns"}
    if list(values) == [BATCH]:
        return [diagnostic("assumed-batch", values[BATCH])]
    return [diagnostic("assumed-sizes", in_words(values), next(n for n in values if n != BATCH))] if values else []


def sizes_table(sizes: Sequence[NamedSize]) -> Table:
    """People need none for a batch alone."""
    columns = [
        NAME,
        Column("value", "count", missing="", optional=True),
        Column("source", missing="", optional=True),
        Column("dimensions"),
        Column("depends_on", readers="all" if any(size.depends_on != "input" for size in sizes) else "programs"),
    ]
    return Table("sizes", "Open sizes" if any(size.name != BATCH for size in sizes) else None, columns, sizes, 6)


def unranked_inputs(program: Program, body: BodyShapes) -> Iterator[str]:
    keys = {tensor.name: tensor.key for own in program.graph.signatures for tensor in own.inputs}
    for number in body.flow.numbers_of(PLACEHOLDERS | ARGUMENTS):
        name = body.flow.nodes[number].name
        if body.fact((number, 0)).shape is None and body.flow.output_dtype((number, 0)).name != "resource":
            yield shorten(keys.get(f"{name}:0", name))


def input_advice(program: Program, body: BodyShapes) -> list[Diagnostic]:
    keys = list(unranked_inputs(program, body))
    return [diagnostic("unranked-input", keys, keys[0])] if keys else []
