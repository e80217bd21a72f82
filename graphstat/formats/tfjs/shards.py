"""The values of a TF.js model's constants. A manifest lists them in groups, each cut into shard files at any byte."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from graphstat.errors import shorten
from graphstat.ir.dtypes import LAYOUTS, numpy_dtype
from graphstat.ir.graph import Graph, Node
from graphstat.ir.shape import element_count
from graphstat.ir.tensor import Stored, Tensor

LFS_POINTER = b"version https://git-lfs"
_STORED_AS = {"int64": "int32", "float16": "float32", "float64": "float32", "complex128": "complex64"}


class Shards:
    """The files of one group, read as one run of bytes."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self.paths = [folder / name for name in names]
        for name, path in zip(names, self.paths, strict=True):
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise ValueError(f"{name} is outside the model's folder")
            if not path.is_file():
                raise ValueError(f"{name} is missing")
            with path.open("rb") as file:
                if file.read(len(LFS_POINTER)) == LFS_POINTER:
                    raise ValueError(f"{name} is a Git LFS pointer; run `git lfs pull`")
        self._sizes = [path.stat().st_size for path in self.paths]
        self.size = sum(self._sizes)

    def read(self, start: int, size: int) -> bytes:
        parts = []
        for path, own in zip(self.paths, self._sizes, strict=True):
            if start < own and size > 0:
                with path.open("rb") as file:
                    file.seek(start)
                    parts.append(file.read(min(size, own - start)))
                size -= len(parts[-1])
            start = max(start - own, 0)
        return b"".join(parts)


class Weight(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...]
    stored_dtype: str
    """Narrower, if it is quantized. A stored integer then stands for `minimum` plus that many times `scale`."""
    scale: float
    minimum: float
    shards: Shards
    start: int
    size: int

    def values(self) -> Stored:
        data = self.shards.read(self.start, self.size)
        if self.dtype == "string":
            return tuple(_strings(data)) or (b"",)
        if self.stored_dtype == self.dtype:
            return data or bytes(LAYOUTS[self.dtype].size or 0)
        return _converted(data, self.stored_dtype, self.dtype, (self.scale, self.minimum))


def _converted(data: bytes, source: str, target: str, scaling: tuple[float, float] | None = None) -> bytes:
    import numpy as np  # slow to import

    values = np.frombuffer(data, numpy_dtype(source))
    with np.errstate(all="ignore"):
        if scaling:
            scale, minimum = scaling
            values = values.astype(np.float64) * scale + minimum
            values = values.round() if target == "int32" else values
        return values.astype(numpy_dtype(target)).tobytes() or bytes(LAYOUTS[target].size or 0)


def _strings(data: bytes) -> Iterator[bytes]:
    """Each comes after its length."""
    position = 0
    while position < len(data):
        end = position + 4 + int.from_bytes(data[position : position + 4], "little")
        yield data[position + 4 : end]
        position = end


def read_manifest(manifest: Any, folder: Path) -> tuple[list[Weight], list[str]]:
    """The weights of the groups that can be read, and what is wrong with each other group."""
    weights, problems = [], []
    for group in manifest if isinstance(manifest, list) else ():
        try:
            weights += _group(group["weights"], Shards(folder, group["paths"]))
        except (ValueError, OSError) as error:
            problems.append(shorten(str(error), 200))
        except (LookupError, TypeError, AttributeError, OverflowError):
            problems.append("the weightsManifest is malformed")
    return weights, problems


def _group(entries: Any, shards: Shards) -> list[Weight]:
    weights, start = [], 0
    for entry in entries:
        dtype, shape, quantization = entry["dtype"], tuple(map(int, entry["shape"])), entry.get("quantization") or {}
        stored_dtype, count = quantization.get("dtype", dtype), element_count(shape)
        is_known = not quantization or (
            stored_dtype in ("uint8", "uint16", "float16") and dtype in ("float32", "int32")
        )
        if count is None or min(shape, default=0) < 0 or not is_known:
            raise TypeError
        width = LAYOUTS[stored_dtype].size
        size = _size_of_strings(shards, start, count) if width is None else count * width
        scale, minimum = float(quantization.get("scale", 1)), float(quantization.get("min", 0))
        weights.append(Weight(str(entry["name"]), dtype, shape, stored_dtype, scale, minimum, shards, start, size))
        start += size
    if start != shards.size:
        names = " and ".join(path.name for path in shards.paths)
        raise ValueError(f"the manifest lists {start:,} bytes, and {shards.size:,} are in {names}")
    return weights


def _size_of_strings(shards: Shards, start: int, count: int) -> int:
    data, size = shards.read(start, shards.size), 0
    for _ in range(min(count, len(data) + 1)):
        size += 4 + int.from_bytes(data[size : size + 4], "little")
    return size


def with_values(graph: Graph, weights: Sequence[Weight]) -> Graph:
    by_name = {weight.name: weight for weight in weights}

    def filled(scope: str, node: Node) -> Node:
        weight = by_name.get(scope + node.name) or by_name.get(node.name)
        tensor = node.attrs.get("value")
        if weight is None or not isinstance(tensor, Tensor) or element_count(weight.shape) != tensor.size:
            return node
        quantized_bytes = weight.size if weight.stored_dtype != weight.dtype else None
        value = Tensor(weight.dtype, tensor.shape, weight.values, quantized_bytes)
        if tensor.dtype != weight.dtype:
            value = Tensor(tensor.dtype, tensor.shape, partial(_as_dtype, weight, tensor.dtype), quantized_bytes, value)
        return replace(node, attrs={**node.attrs, "value": value})

    functions = [replace(f, nodes=tuple(filled(f"{f.name}/", node) for node in f.nodes)) for f in graph.functions]
    return replace(graph, nodes=tuple(filled("", node) for node in graph.nodes), functions=tuple(functions))


def _as_dtype(weight: Weight, dtype: str | None) -> Stored:
    """TF.js has few types, so the converter stores a constant in the one of its kind that TF.js has."""
    stored = weight.values()
    if isinstance(stored, bytes) and dtype and _STORED_AS.get(dtype) == weight.dtype:
        return _converted(stored, weight.dtype, dtype)
    return None
