"""A checkpoint, in either of TensorFlow's formats."""

from pathlib import Path

from graphstat.formats.checkpoint.bundle import read_bundle
from graphstat.formats.checkpoint.entries import Checkpoint
from graphstat.formats.checkpoint.paths import v1_files
from graphstat.formats.checkpoint.v1 import read_v1


def read_checkpoint(prefix: str) -> Checkpoint:
    files = [] if Path(f"{prefix}.index").exists() else v1_files(prefix)
    return read_v1(files) if files else read_bundle(prefix)
