"""For an issue or a wiki."""

import html
import re
from collections.abc import Sequence

from graphstat.render import cells
from graphstat.render.cells import Limit, printable
from graphstat.reports.report import Report, Table

# An underscore inside a word is no emphasis, and the last two would start a link.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_UNFOLDED_ROWS = 8


def escape(text: str) -> str:
    escaped = html.escape(_MARKUP.sub(r"\\\g<0>", text), quote=False)
    # GitHub finds addresses, mentions and issue numbers after it has undone the escapes. A comment parts them.
    return re.sub(r"@|#(?=\d)", r"\g<0><!---->", escaped)


def render(report: Report, limit: Limit) -> str:
    blocks = []
    if report.verbatim:
        text = "\n".join(map(printable, report.verbatim))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        blocks.append(f"{fence}text\n{text}\n{fence}")
    blocks += [_labelled(report.headline)] if report.headline else []
    for table in cells.shown_tables(report.tables):
        if report.is_brief and table.title and len(limit.split(table)[0]) > _UNFOLDED_ROWS:
            summary = f"<summary>{table.title}: {len(table.rows):,}</summary>"
            blocks += [f"<details>{summary}", _table(table, limit), "</details>"]
            continue
        blocks += [f"### {table.title}"] if table.title else []
        blocks.append(_table(table, limit) if table.rows else table.when_empty or "")
    blocks += [_labelled(report.footer)] if report.footer else []
    return "\n\n".join(blocks) + "\n"


def _labelled(lines: Sequence[tuple[str, str]]) -> str:
    return "\n".join(f"- {label and f'**{label}:** '}{escape(printable(text))}" for label, text in lines)


def _table(table: Table, limit: Limit) -> str:
    columns, values, remainder = cells.grid(table, limit)
    rows = [list(map(cells.heading, columns)), ["---:" if cells.is_numeric(column) else "---" for column in columns]]
    for row in values:
        texts = map(cells.cell, columns, row)
        rows.append([text if c.style == "shape" else escape(text) for c, text in zip(columns, texts, strict=True)])
    rows += [list(map(escape, remainder))] if remainder else []
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
