"""What every command produces, and every renderer takes."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeAlias

from graphstat.diagnostics import Diagnostic

Style: TypeAlias = Literal["text", "count", "bytes", "shape", "share", "number", "change"]


class Column(NamedTuple):
    key: str
    style: Style = "text"
    value: Callable[[Any], Any] | None = None
    """From a row to the raw value. By default, the row's attribute named `key`."""
    readers: Literal["all", "people", "programs"] = "all"
    missing: str = "?"
    """What people see for None."""
    optional: bool = False
    """People don't see the column when no row has a value."""

    @property
    def getter(self) -> Callable[[Any], Any]:
        return self.value or attrgetter(self.key)


class Table(NamedTuple):
    key: str
    title: str | None
    """None for a table that only programs see."""
    columns: Sequence[Column]
    rows: Sequence[Any]
    screen_rows: int = 40
    """How many rows a terminal shows."""
    when_empty: str | None = None
    """What people see in place of a table with no rows."""
    totals: Sequence[str] = ()
    """The columns that add up."""
    is_fact: bool = False
    """JSON leaves it out, as it has the same data in another form."""
    is_never_cut: bool = False
    """It is short, and any of its rows may be what decided the exit code."""


class Report(NamedTuple):
    command: str
    facts: dict[str, Any]
    """For programs."""
    headline: Sequence[tuple[str, str]]
    """The same for people: a label, which may be empty, and its text."""
    tables: Sequence[Table] = ()
    diagnostics: Sequence[Diagnostic] = ()
    verbatim: Sequence[str] = ()
    """Lines whose layout is fixed, which people see first."""
    footer: Sequence[tuple[str, str]] = ()
    """As the headline, but after the tables."""
    says_no: bool = False
    """The answer is no, so the exit code is 1."""
    is_incomplete: bool = False
    """A file couldn't be read, so the exit code is 2."""
    csv_table: str | None = None
    """The one that CSV prints unless another is asked for. By default the first."""
    is_brief: bool = False
    """In Markdown, a long table is folded away, as the text is for a pull request."""


def facts_of(answer: object, keys: str) -> dict[str, Any]:
    return {key: getattr(answer, key) for key in keys.split()}


NAME = Column("name")
OP = Column("op")
NODES = Column("nodes", "count")
FUNCTION = Column("function", missing="", optional=True)
DTYPE = Column("dtype")
SHAPE = Column("shape", "shape")
SHAPE_AND_DIMS = (
    SHAPE._replace(readers="programs"),
    Column("dims", "shape", readers="programs"),
    Column("shape", "shape", attrgetter("dims"), "people"),
)
