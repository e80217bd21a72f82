"""The values of a TF.js model's constants. A manifest lists them in groups, each cut into shard files at any byte."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from graphstat.errors import shorten
from graphstat.formats.data_files import is_lfs_pointer, read_bytes
from graphstat.ir.dtypes import LAYOUTS
from graphstat.ir.graph import Graph, Node
from graphstat.ir.pieces import CHUNK, Piece
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import element_count
from graphstat.ir.tensor import Tensor

# TF.js has few types, so the converter stores a constant in the one of its kind that TF.js has.
_STORED_AS = {"int64": "int32", "float16": "float32", "float64": "float32", "complex128": "complex64"}
_BITS = {"uint8": 8, "uint16": 16}


class Shards:
    """The files of one group, read as one run of bytes."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self.paths = [folder / name for name in names]
        for name, path in zip(names, self.paths, strict=True):
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise ValueError(f"{name} is outside the model's folder")
            if not path.is_file():
                raise ValueError(f"{name} is missing")
            if is_lfs_pointer(path):
                raise ValueError(f"{name} is a Git LFS pointer; run `git lfs pull`")
        self._sizes = [path.stat().st_size for path in self.paths]
        self.size = sum(self._sizes)

    def read(self, start: int, size: int) -> bytes:
        parts = []
        for path, own in zip(self.paths, self._sizes, strict=True):
            if start < own and size > 0:
                parts.append(read_bytes(path, start, min(size, own - start)))
                size -= len(parts[-1])
            start = max(start - own, 0)
        return b"".join(parts)

    def chunks(self, start: int, size: int) -> Iterator[bytes]:
        return (self.read(start + done, min(CHUNK, size - done)) for done in range(0, size, CHUNK))


def read_manifest(manifest: Any, folder: Path) -> tuple[dict[str, Tensor], list[str]]:
    """The tensors of the groups that can be read, and what is wrong with each other group."""
    tensors, problems = dict[str, Tensor](), []
    for group in manifest if isinstance(manifest, list) else ():
        try:
            tensors |= _group(group["weights"], Shards(folder, group["paths"]))
        except (ValueError, OSError) as error:
            problems.append(shorten(str(error), 200))
        except (LookupError, TypeError, AttributeError, ArithmeticError):
            problems.append("the weightsManifest is malformed")
    return tensors, problems


def _group(entries: Any, shards: Shards) -> dict[str, Tensor]:
    tensors, start = {}, 0
    for entry in entries:
        tensors[str(entry["name"])], size = _tensor(entry, shards, start)
        start += size
    if start != shards.size:
        names = " and ".join(path.name for path in shards.paths)
        raise ValueError(f"the manifest lists {start:,} bytes, and {shards.size:,} are in {names}")
    return tensors


def _tensor(entry: Any, shards: Shards, start: int) -> tuple[Tensor, int]:
    """With the bytes that it takes in the shards."""
    dtype, shape, narrowed = entry["dtype"], tuple(map(int, entry["shape"])), entry.get("quantization") or {}
    stored_dtype, count = narrowed.get("dtype"), element_count(shape)
    is_known = not narrowed or (stored_dtype in (*_BITS, "float16") and dtype in ("float32", "int32"))
    if count is None or min(shape, default=0) < 0 or not is_known:
        raise TypeError
    if (width := LAYOUTS[stored_dtype or dtype].size) is None:
        strings, size = _strings(shards.read(start, shards.size), count)
        return Tensor(dtype, shape, lambda: strings or (b"",)), size
    piece = Piece((0,) * len(shape), shape, partial(shards.chunks, start, count * width), count * width)
    quantization = _quantization(narrowed, dtype) if stored_dtype in _BITS else None
    return Tensor(dtype, shape, (piece,), quantization, stored_dtype), count * width


def _quantization(stated: Any, dtype: str) -> Quantization:
    """The manifest has the value that 0 stands for. Rounding keeps a whole zero point whole, and so zeros exact."""
    scale, least = float(stated.get("scale", 1)), float(stated.get("min", 0))
    return Quantization(_BITS[stated["dtype"]], (scale,), (round(-least / scale, 10),), real_dtype=dtype)


def _strings(data: bytes, count: int) -> tuple[tuple[bytes, ...], int]:
    """With where they end. Each comes after its length."""
    strings, end = [], 0
    for _ in range(min(count, len(data) + 1)):
        start = end + 4
        end = start + int.from_bytes(data[end:start], "little")
        strings.append(data[start:end])
    return tuple(strings), end


def with_values(graph: Graph, tensors: Mapping[str, Tensor]) -> Graph:
    def filled(scope: str, node: Node) -> Node:
        stated, tensor = node.attrs.get("value"), tensors.get(scope + node.name) or tensors.get(node.name)
        if tensor is None or not isinstance(stated, Tensor) or tensor.size != stated.size:
            return node
        if _STORED_AS.get(stated.dtype or "") == tensor.dtype:
            tensor = replace(tensor, dtype=stated.dtype, stored_dtype=tensor.stored_dtype or tensor.dtype)
        if tensor.dtype != stated.dtype:
            return node
        return replace(node, attrs={**node.attrs, "value": replace(tensor, shape=stated.shape)})

    functions = [replace(f, nodes=tuple(filled(f"{f.name}/", node) for node in f.nodes)) for f in graph.functions]
    return replace(graph, nodes=tuple(filled("", node) for node in graph.nodes), functions=tuple(functions))
