"""Which files make up a model on disk."""

import glob
import json
import os
from pathlib import Path

from graphstat.errors import GraphstatError
from graphstat.formats.dump_names import DumpedModule, modules_in

MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt", "saved_model.pb.gz", "saved_model.pbtxt.gz", "saved_model.cpb")
_BESIDE_A_SAVED_MODEL = ("saved_model.*", "fingerprint.pb", "keras_metadata.pb", "tfhub_module.pb")
_FOLDERS_OF_A_SAVED_MODEL = ("variables", "assets", "assets.extra", "debug")


def graph_file(path: Path) -> Path:
    """The path itself, or the file in that folder that holds the graph."""
    if not path.is_dir():
        return path
    for name in (*MODEL_FILES, "model.json"):
        if (path / name).is_file():
            return path / name
    advice = f"To list the graphs in it, try: graphstat scan {path}"
    raise GraphstatError(f"{path}: is a folder with no saved_model.pb. {advice}")


def dumped_modules(path: str) -> list[DumpedModule]:
    """Those that XLA has dumped into a folder, unless that is a model's."""
    is_model = any(os.path.isfile(os.path.join(path, name)) for name in (*MODEL_FILES, "model.json"))
    return [] if is_model else modules_in(path)


def model_files(path: Path) -> list[Path]:
    """The graph's file, with its checkpoint, its assets or its weight shards. For a folder of dumps, all of those."""
    try:
        file = graph_file(path)
    except GraphstatError:
        return [*path.glob("*.pb*"), *path.glob("*module_*")]
    prefix = glob.escape(file.name.removesuffix(".gz").removesuffix(".meta"))
    patterns = [f"{prefix}.index", f"{prefix}.data-*", prefix, f"{prefix}-?????-of-?????", "checkpoint"]
    if file.name in MODEL_FILES:
        patterns += [*_BESIDE_A_SAVED_MODEL, *(f"{folder}/**/*" for folder in _FOLDERS_OF_A_SAVED_MODEL)]
    return [file, *(own for pattern in patterns for own in file.parent.glob(pattern)), *_weight_shards(file)]


def _weight_shards(file: Path) -> list[Path]:
    try:
        manifest = json.loads(file.read_bytes())["weightsManifest"] if file.suffix == ".json" else []
        return [file.parent / name for group in manifest for name in group["paths"]]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):  # the loader says what is wrong with it
        return []
