"""Where a result goes: a Report to standard output, notes to standard error, and a file whole or not at all."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from graphstat.errors import GraphstatError
from graphstat.render import csv, json, markdown, text
from graphstat.render.cells import Limit, printable, shown_tables
from graphstat.reports.report import Report, Table

Format = StrEnum("Format", ["text", "json", "csv", "markdown"])


@dataclass
class Output:
    format: Annotated[Format | None, typer.Option(help="How to print the result. [default: text]")] = None
    json: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False
    table: Annotated[str | None, typer.Option(metavar="KEY", help="The table that CSV prints.")] = None
    top: Annotated[int | None, typer.Option(min=0, metavar="N", help="Keep N rows of each table.")] = None
    all: Annotated[bool, typer.Option("--all", help="On a terminal, don't cut long tables.")] = False

    def __post_init__(self) -> None:
        if self.json and self.format not in (None, Format.json):
            raise GraphstatError(f"--json and --format {self.format} contradict each other.")
        self.format = Format.json if self.json else self.format or (Format.csv if self.table else Format.text)

    def print(self, report: Report) -> None:
        on_terminal = sys.stdout.isatty()
        limit = Limit(self.top, fit_screen=on_terminal and not self.all and self.format == Format.text)
        notes = list(report.notes)
        if self.table:
            report = report._replace(tables=[self._chosen(report)])
        if self.format == Format.json:
            result = json.render(report, limit)
        elif self.format == Format.csv:
            table = self._chosen(report)
            result = csv.render(table, limit)
            notes += [f"Rows left out: {len(rest):,}."] if (rest := limit.split(table)[1]) else []
        elif self.format == Format.markdown:
            result = markdown.render(report, limit)
        else:
            result = text.render(report, limit, bold=on_terminal and not os.environ.get("NO_COLOR"))
            if self.top is None and any(limit.split(table)[1] for table in shown_tables(report.tables)):
                notes.append("Add --all for every row.")
        write(result.encode(errors="backslashreplace"))
        print_notes(notes)

    def _chosen(self, report: Report) -> Table:
        key = self.table or report.tables[0].key
        for table in report.tables:
            if table.key == key:
                return table._replace(title=table.title or "")
        raise GraphstatError(f"--table must be one of {', '.join(table.key for table in report.tables)}, not {key}.")


def write(result: bytes) -> None:
    """As bytes, so that they are the same in every locale and on every system."""
    sys.stdout.buffer.write(result)
    sys.stdout.buffer.flush()


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {printable(note)}", file=sys.stderr)


class Artifact(NamedTuple):
    path: str
    """Or - for standard output."""
    content: bytes
    notes: Sequence[str]


def require_safe_target(output: str, source: str) -> None:
    """Called before the work, so that a mistake costs no time."""
    target = Path(output)
    if output == "-":
        return
    if target.is_dir() or not target.absolute().parent.is_dir():
        raise GraphstatError(f"{output}: {'is a folder' if target.is_dir() else 'its folder does not exist'}")
    sources = [0] if source == "-" else list(Path(source).glob("*.pb*")) if os.path.isdir(source) else [source]
    if target.is_file() and any(os.path.samestat(target.stat(), os.stat(own)) for own in sources):
        raise GraphstatError(f"{output}: is the input, and won't be overwritten. Pick another name.")


def save(output: str, content: bytes) -> None:
    if output == "-":
        write(content)
        return
    try:
        if os.path.exists(output) and not os.path.isfile(output):  # such as a pipe, which can't be replaced
            Path(output).write_bytes(content)
        else:
            _replace(Path(output).resolve(), content)
    except OSError as error:
        raise GraphstatError(f"{output}: {error.strerror}") from None


def _replace(target: Path, content: bytes) -> None:
    partial = target.with_name(f".graphstat-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
