"""The ways in which people name a checkpoint. A prefix is text, as it may end with a folder's slash."""

import glob
import os
import re
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.formats.checkpoint.table import MAGIC, reading
from graphstat.formats.data_files import read_bytes
from graphstat.formats.folders import MODEL_FILES
from graphstat.formats.tensorflow import schema

_OWN_FILE = re.compile(r"\.(?:index|data-\d{5}-of-\d{5})$")
_V1_SHARD = re.compile(r"-(?:\d{5}|\?{5})-of-(\d{5}|\?{5})$")


class Named(NamedTuple):
    prefix: str
    diagnostic: Diagnostic | None = None
    """Which checkpoint it is, where the path alone doesn't say."""


def named_checkpoint(path: str) -> Named | None:
    """For a prefix, one of its files, its state file or its folder. None for what may be a graph."""
    if path == "-":
        return None
    file = Path(path)
    if file.is_dir():
        if any((file / name).is_file() for name in (*MODEL_FILES, "model.json")):
            return None
        return Named(path) if Path(f"{path}.index").is_file() else _in_folder(file)
    if _OWN_FILE.search(path):
        return Named(_OWN_FILE.sub("", path))
    if file.name == "checkpoint" and file.is_file() and not _is_table(file):
        return _latest(file)
    if v1_files(path) or (not file.exists() and _has_files(path)):
        return Named(path)
    if not file.exists() and (steps := [own for own in _prefixes(file.parent) if own.startswith(f"{file.name}-")]):
        raise GraphstatError(f"{path}: a checkpoint's name ends with its step: {shorten(', '.join(steps), 200)}")
    return None


def v1_files(prefix: str) -> list[Path]:
    """The one file, or all the shards that it is one of or stands for. Empty if it is no V1 checkpoint."""
    stem = _V1_SHARD.sub("", prefix)
    if stem == prefix and Path(prefix).exists():
        return [Path(prefix)] if _is_table(Path(prefix)) else []
    shards = sorted(glob.glob(f"{glob.escape(stem)}-{'[0-9]' * 5}-of-{'[0-9]' * 5}"))
    first = next((shard for shard in shards if _is_table(Path(shard))), None)
    if first is None:
        return []
    count = prefix[-5:] if stem != prefix and prefix[-5:].isdigit() else first[-5:]
    return [Path(f"{stem}-{number:05}-of-{count}") for number in range(int(count))]


def _is_table(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    return read_bytes(path, max(path.stat().st_size - len(MAGIC), 0), len(MAGIC)) == MAGIC


def _has_files(prefix: str) -> bool:
    return Path(f"{prefix}.index").exists() or bool(glob.glob(f"{glob.escape(prefix)}.data-*") or v1_files(prefix))


def _prefixes(folder: Path) -> list[str]:
    """The names of the checkpoints in it."""
    names = {index.name.removesuffix(".index") for index in folder.glob("*.index")}
    return sorted(names or {_V1_SHARD.sub("", file.name) for file in folder.glob("*") if _is_table(file)})


def _in_folder(folder: Path) -> Named | None:
    state = folder / "checkpoint"
    if state.is_file() and not _is_table(state):
        return _latest(state)
    names = _prefixes(folder)
    if len(names) > 1:
        raise GraphstatError(f"{folder}: has {len(names)} checkpoints. Name one: {shorten(', '.join(names), 200)}")
    return _chosen(os.path.join(folder, names[0])) if names else None


def _chosen(prefix: str, reason: str = "") -> Named:
    return Named(prefix, diagnostic("checkpoint", prefix, reason))


def _latest(state: Path) -> Named:
    """The one that TensorFlow would load, unless the folder was moved or copied and has that checkpoint itself."""
    written = _read_state(state)
    stated = os.path.join(state.parent, written)
    moved = next((prefix for prefix in _after_a_move(written, state.parent) if _has_files(prefix)), None)
    if _has_files(stated):
        return _chosen(moved if moved and _have_one_index(stated, moved) else stated)
    if moved:
        return _chosen(moved, f", as {shorten(written, 200)}, which {state} names, isn't there")
    others = shorten(", ".join(_prefixes(state.parent)), 200)
    advice = f" To read another, name it: {others}" if others else ""
    raise GraphstatError(f"{state}: names the checkpoint {shorten(written, 200)}, which is missing.{advice}")


def _read_state(state: Path) -> str:
    from google.protobuf import text_format  # slow to import

    message = schema.message_class("CheckpointState")()
    with reading(state):
        text = state.read_text(encoding="utf-8-sig", errors="replace")
    advice = "Give the checkpoint's prefix."
    try:
        text_format.Merge(text, message, allow_unknown_field=True)
    except (text_format.ParseError, RecursionError) as error:
        raise GraphstatError(f"{state}: is not a valid state file: {shorten(str(error))}. {advice}") from None
    if not message.model_checkpoint_path:
        raise GraphstatError(f"{state}: names no checkpoint. {advice}")
    written: str = message.model_checkpoint_path
    return "" if written == "." else written  # which stands for a prefix that is only the folder


def _after_a_move(written: str, folder: Path) -> list[str]:
    """Where in the folder a path from another place or machine may now be, the likeliest first.

    A path that has the folder's name says what lies below the folder. In any other, the folder may have been any level.
    """
    parts = re.split(r"[/\\]", written)
    starts = [place + 1 for place, part in enumerate(parts[:-1]) if part == Path(os.path.abspath(folder)).name]
    if not (PureWindowsPath(written).anchor or "://" in written):
        starts = [0, *starts]
    elif not starts:
        starts = list(range(1, len(parts)))
    return [os.path.join(folder, *parts[start:]) for start in starts]


def _have_one_index(one: str, other: str) -> bool:
    """An index has the checksum of every tensor."""
    indexes = [Path(f"{prefix}.index") for prefix in (one, other)]
    with reading(indexes[0]):
        return all(map(Path.is_file, indexes)) and indexes[0].read_bytes() == indexes[1].read_bytes()


def prefix_beside(graph_file: Path) -> str | None:
    """Where the variables of a SavedModel or of a .meta file belong, whether or not they are there."""
    if graph_file.name in MODEL_FILES:
        return str(graph_file.parent / "variables/variables")
    name = str(graph_file).removesuffix(".gz")
    return name.removesuffix(".meta") if name.endswith(".meta") else None


def graph_beside(prefix: str) -> Path | None:
    """The reverse of `prefix_beside`."""
    files = [Path(_V1_SHARD.sub("", prefix) + ".meta")]
    if Path(prefix).name == "variables":
        files += [Path(prefix).absolute().parent.parent / name for name in MODEL_FILES if not name.endswith(".cpb")]
    return next((file for file in files if file.is_file()), None)
