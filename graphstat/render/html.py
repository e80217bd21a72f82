"""For a notebook: as much as a terminal shows, with no script and no style sheet."""

from collections.abc import Iterable, Sequence
from html import escape

from graphstat.render import cells
from graphstat.render.cells import Limit, printable
from graphstat.reports.report import Column, Report, Table

_AS_ON_A_SCREEN = Limit(screen_width=0)
# These classes keep a notebook from taking a name with dollar signs for a formula.
_START = '<div class="tex2jax_ignore mathjax_ignore">'


def render(report: Report) -> str:
    blocks = ["<pre>" + "\n".join(map(_text, report.verbatim)) + "</pre>"] if report.verbatim else []
    blocks += _labelled(report.headline)
    for table in cells.shown_tables(report.tables):
        blocks += [f"<h4>{_text(table.title)}</h4>"] if table.title else []
        blocks.append(_table(table) if table.rows else f"<p>{_text(table.when_empty or '')}</p>")
    blocks += _labelled(report.footer)
    blocks += [f"<div><small>{_text(note)}</small></div>" for note in cells.note_lines(report.diagnostics)]
    return "\n".join([_START, *blocks, "</div>"])


def _text(text: str) -> str:
    return escape(printable(text))


def _labelled(lines: Sequence[tuple[str, str]]) -> list[str]:
    return [f"<div>{label and f'<b>{_text(label)}:</b> '}{_text(text)}</div>" for label, text in lines]


def _table(table: Table) -> str:
    columns, values, remainder = cells.grid(table, _AS_ON_A_SCREEN)
    rows = [list(map(cells.cell, columns, row)) for row in values] + ([remainder] if remainder else [])
    body = "".join(_row("td", columns, row) for row in rows)
    return f"<table><thead>{_row('th', columns, map(cells.heading, columns))}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, columns: Sequence[Column], texts: Iterable[str]) -> str:
    sides = ("right" if cells.is_numeric(column) else "left" for column in columns)
    own = (f'<{tag} style="text-align: {side}">{_text(text)}</{tag}>' for side, text in zip(sides, texts, strict=True))
    return f"<tr>{''.join(own)}</tr>"
