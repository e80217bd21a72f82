"""Writes an output file whole or not at all, and never over the input."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from graphstat.cli.output import write
from graphstat.errors import GraphstatError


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
