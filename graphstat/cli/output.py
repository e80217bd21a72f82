"""Where a result goes: a Report to standard output, and notes to standard error."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import typer

from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError
from graphstat.render import csv, json, markdown, text
from graphstat.render.cells import Limit, note_lines, printable, shown_tables
from graphstat.render.fitting import GAP
from graphstat.reports.report import Report, Table

Format = StrEnum("Format", ["text", "json", "csv", "markdown"])


@dataclass
class Output:
    format: Annotated[Format | None, typer.Option(help="How to print the result. [default: text]")] = None
    json: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False
    table: Annotated[str | None, typer.Option(metavar="KEY", help="Only this table. Alone, it gives CSV.")] = None
    top: Annotated[int | None, typer.Option(min=0, metavar="N", help="Keep N rows of each table.")] = None
    all: Annotated[bool, typer.Option("--all", help="On a terminal, don't cut long tables or names.")] = False

    def __post_init__(self) -> None:
        if self.json and self.format not in (None, Format.json):
            raise GraphstatError(f"--json and --format {self.format} contradict each other.")
        self.format = Format.json if self.json else self.format or (Format.csv if self.table else Format.text)

    def print(self, report: Report) -> None:
        on_terminal = sys.stdout.isatty()
        fits_screen = on_terminal and not self.all and self.format == Format.text
        limit = Limit(self.top, shutil.get_terminal_size().columns if fits_screen else None)
        diagnostics = list(report.diagnostics)
        if self.table:
            report = report._replace(tables=[self._chosen(report)], headline=(), verbatim=(), footer=())
        if self.format == Format.json:
            result = json.render(report, limit)
        elif self.format == Format.csv:
            table = self._chosen(report)
            result = csv.render(table, limit)
            diagnostics += [diagnostic("rows-left-out", len(rest))] if (rest := limit.split(table)[1]) else []
        elif self.format == Format.markdown:
            result = markdown.render(report, limit)
        else:
            result = text.render(report, limit, bold=on_terminal and not os.environ.get("NO_COLOR"))
            lacks_rows = self.top is None and any(limit.split(table)[1] for table in shown_tables(report.tables))
            wanted = ["every row"] if lacks_rows else []
            if fits_screen and GAP in result:
                wanted.append("every column, and whole names")
            diagnostics += [diagnostic("cut-to-fit", wanted)] if wanted else []
        write(result.encode(errors="backslashreplace"))
        print_diagnostics(diagnostics)

    def _chosen(self, report: Report) -> Table:
        key = self.table or report.csv_table or report.tables[0].key
        for table in report.tables:
            if table.key == key:
                return table._replace(title="", when_empty=table.when_empty or "No rows.")
        raise GraphstatError(f"--table must be one of {', '.join(table.key for table in report.tables)}, not {key}.")


def write(result: bytes) -> None:
    """As bytes, so that they are the same in every locale and on every system."""
    sys.stdout.buffer.write(result)
    sys.stdout.buffer.flush()


def print_diagnostics(diagnostics: Sequence[Diagnostic]) -> None:
    for line in note_lines(diagnostics):
        print(f"note: {printable(line)}", file=sys.stderr)
