"""A generated table with a line for each op. A line is parsed only when its op is asked for."""

import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def lines(table: str) -> dict[str, str]:
    rows = Path(__file__).parent.joinpath(f"{table}.jsonl").read_text(encoding="ascii").splitlines()
    return {row[2 : row.index('"', 2)]: row for row in rows}


def facts(table: str, op: str) -> dict[str, Any] | None:
    line = lines(table).get(op)
    return None if line is None else dict(json.loads(line)[1])
