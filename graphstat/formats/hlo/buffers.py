"""Reads the buffer assignment that XLA dumps beside a compiled module."""

import re
from pathlib import Path

from graphstat.ir.graph import Allocation, Buffer

_MODULE_SUFFIX = re.compile(r"(\.txt|\.hlo\.pb)(\.gz)?$")
_ALLOCATION = re.compile(r"^allocation \d++: (?:0x\w++, )?size (\d{1,19})(.*+)((?:\n value: .*+)*+)", re.MULTILINE)
_VALUE = re.compile(r"value: <\d++ ([^\s>]++)[^>]*+> \(size=(\d{1,19}),offset=\d++\): (\w++\[[^\]]*+\])")
# By the first words that an allocation's line has. A donated parameter is an output too.
_PURPOSES = {", parameter ": "parameter", "maybe-live-out": "output", ", constant": "constant"}


def allocations_beside(module_file: str) -> tuple[Allocation, ...]:
    path = Path(_MODULE_SUFFIX.sub("", module_file) + "-buffer-assignment.txt")
    content = path.read_text("utf-8", "replace") if path.is_file() else ""
    return tuple(_allocation(*parts) for parts in _ALLOCATION.findall(content))


def _allocation(nbytes: str, description: str, values: str) -> Allocation:
    purpose = next((purpose for words, purpose in _PURPOSES.items() if words in description), "temporary")
    buffers = (Buffer(name, written, int(size), purpose) for name, size, written in _VALUE.findall(values))
    return Allocation(int(nbytes), purpose, tuple(buffers))
