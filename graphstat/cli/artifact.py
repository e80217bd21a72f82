"""A file that a command writes: whole or not at all, and never over a file of the model."""

import os
import signal
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from graphstat.cli.output import write
from graphstat.diagnostics import Diagnostic
from graphstat.errors import GraphstatError
from graphstat.formats.folders import model_files


class Artifact(NamedTuple):
    path: str
    """Or - for standard output."""
    content: bytes
    diagnostics: Sequence[Diagnostic]


def require_safe_target(output: str, source: str) -> None:
    """Called before the work, so that a mistake costs no time."""
    if output == "-":
        return
    try:
        target = os.stat(output)
    except FileNotFoundError:
        if not Path(output).absolute().parent.is_dir():
            raise GraphstatError(f"{output}: its folder does not exist") from None
        return
    if stat.S_ISDIR(target.st_mode):
        raise GraphstatError(f"{output}: is a folder")
    read = [os.stat(0)] if source == "-" else [path.stat() for path in model_files(Path(source)) if path.is_file()]
    if stat.S_ISREG(target.st_mode) and any(os.path.samestat(target, own) for own in read):
        raise GraphstatError(f"{output}: is the input or a part of it, and won't be overwritten. Pick another name.")


def save(output: str, content: bytes) -> None:
    if output == "-":
        write(content)
        return
    try:
        if (descriptor := _descriptor_named(Path(output))) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif os.path.exists(output) and not os.path.isfile(output):  # such as a pipe, which can't be replaced
            Path(output).write_bytes(content)
        else:
            with _signals_deferred():
                _replace(Path(output).resolve(), content)
    except OSError as error:
        raise GraphstatError(f"{output}: {error.strerror}") from None


def _descriptor_named(path: Path) -> int | None:
    """Such as 1 for /dev/stdout. The shell has opened that file, perhaps to append to it, so it isn't replaced."""
    if path.parent.resolve() == Path("/dev/fd").resolve() and path.name.isdecimal():
        return int(path.name)
    return _descriptor_named(path.parent / path.readlink()) if path.is_symlink() else None


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """They end the process at once, which would leave a partial file."""
    received: list[int] = []
    ending = [own for own in signal.Signals if own.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    handlers = {own: signal.signal(own, lambda number, _: received.append(number)) for own in ending}
    try:
        yield
    finally:
        for own, handler in handlers.items():
            signal.signal(own, handler)
        for number in received:
            signal.raise_signal(number)


def _replace(target: Path, content: bytes) -> None:
    partial = target.with_name(f".graphstat-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
