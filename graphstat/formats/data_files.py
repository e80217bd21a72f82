"""The files beside a graph that hold its values."""

from pathlib import Path

_LFS_POINTER = b"version https://git-lfs"


def read_bytes(path: Path, start: int, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)


def is_lfs_pointer(path: Path) -> bool:
    return read_bytes(path, 0, len(_LFS_POINTER)) == _LFS_POINTER
