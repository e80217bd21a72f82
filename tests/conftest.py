import json
from typing import NamedTuple

import pytest

from graphstat.cli.main import run
from tests.build import text_of


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(capsys):
    def invoke(*arguments):
        code = run([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return invoke


@pytest.fixture
def saved(tmp_path):
    """Writes a graph's parts, or bytes, to a new file."""

    def save(*parts, name=None):
        path = tmp_path / (name or f"graph{len(list(tmp_path.iterdir()))}.pbtxt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(parts[0] if isinstance(parts[0], bytes) else text_of(*parts).encode())
        return path

    return save
