"""The ways in which people name a checkpoint."""

import re
from pathlib import Path, PureWindowsPath

from graphstat.errors import GraphstatError, shorten
from graphstat.formats.checkpoint.table import MAGIC
from graphstat.formats.folders import MODEL_FILES

_OWN_FILE = re.compile(r"(.*)\.(?:index|data-\d{5}-of-\d{5})")
_LATEST = re.compile(r'model_checkpoint_path: *"(.*)"')


def named_prefix(path: Path) -> Path | None:
    """For a prefix, one of its files, its state file or its folder. None for what may be a graph."""
    if own := _OWN_FILE.fullmatch(path.name):
        return path.with_name(own[1])
    if path.is_dir():
        return None if any((path / name).is_file() for name in (*MODEL_FILES, "model.json")) else _in_folder(path)
    if not path.exists():
        is_prefix = any(
            own.name.startswith((f"{path.name}.index", f"{path.name}.data-")) for own in path.parent.glob("*")
        )
        steps = sorted(own.stem for own in path.parent.glob("*.index") if own.name.startswith(f"{path.name}-"))
        if steps and not is_prefix:
            raise GraphstatError(f"{path}: a checkpoint's name ends with its step: {shorten(', '.join(steps), 200)}")
        return path if is_prefix else None
    if path.name == "checkpoint":
        return _in_folder(path.parent)
    if path.is_file() and _ends_as_a_table(path):
        raise GraphstatError(
            f"{path}: is a checkpoint in the format of TensorFlow 0.11. Load it there and save it again."
        )
    return None


def _in_folder(folder: Path) -> Path | None:
    """The state file may name a path on the machine that wrote it."""
    state = folder / "checkpoint"
    if state.is_file() and (latest := _LATEST.search(state.read_text(encoding="utf-8-sig", errors="replace"))):
        return folder / PureWindowsPath(latest[1]).name
    indexes = sorted(folder.glob("*.index"))
    if len(indexes) > 1:
        prefixes = shorten(", ".join(index.stem for index in indexes), 200)
        raise GraphstatError(f"{folder}: has {len(indexes)} checkpoints. Name one: {prefixes}")
    return indexes[0].with_suffix("") if indexes else None


def _ends_as_a_table(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(MAGIC), 0))
        return file.read() == MAGIC


def prefix_beside(graph_file: Path) -> Path | None:
    """Where the variables of a SavedModel or of a .meta file belong, whether or not they are there."""
    if graph_file.name in MODEL_FILES:
        return graph_file.parent / "variables/variables"
    name = graph_file.name.removesuffix(".gz")
    return graph_file.with_name(name.removesuffix(".meta")) if name.endswith(".meta") else None
