"""An instruction's metadata in the text, whose source is there or in the module's tables."""

import re
from typing import TypeAlias

from graphstat.formats.hlo.grammar import STRING, unquoted
from graphstat.formats.hlo.syntax import Metadata

Tables: TypeAlias = dict[str, dict[str, str]]
"""By its title and then by number, each row as it is written."""

_FIELD = re.compile(rf"(\w++)=({STRING}|\d{{1,19}})|\w++")


def read_metadata(written: str, tables: Tables) -> Metadata:
    def row(title: str, number: str | None) -> str:
        return tables.get(title, {}).get(number or "", "")

    fields = _fields(written)
    file, line = fields.get("source_file"), fields.get("source_line")
    frame = _fields(row("StackFrames", fields.get("stack_frame_id")))
    if place := _fields(row("FileLocations", frame.get("file_location_id"))):
        file, line = row("FileNames", place.get("file_name_id")), place.get("line")
    return Metadata(_text(fields.get("op_name", "")), f"{_text(file)}:{line or 0}" if file else None)


def _fields(written: str) -> dict[str, str]:
    return dict(_FIELD.findall(written))


def _text(written: str) -> str:
    return unquoted(written).decode(errors="backslashreplace")
