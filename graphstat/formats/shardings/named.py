"""Shardings that name the axes of a mesh: Shardy's, and XLA's own form of them. Only their quotes differ."""

import math
import re
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache

from graphstat.ir.sharding import Sharding

_NAME = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_MESH_AXIS = re.compile(rf"({_NAME})\s*+=\s*+(\d{{1,18}})")
# A part of an axis has a size of its own, as in "x":(2)4.
_AXIS = re.compile(rf"({_NAME})(?:\s*+:\s*+\(\d++\)\s*+(\d{{1,18}}))?")
_DIMENSION = re.compile(rf"""\{{(?:{_NAME}|[^{{}}"'])*+\}}""")
_DIMENSIONS = re.compile(rf"\[((?:\s*+{_DIMENSION.pattern}[\sp\d,]*+)++)\]")
_SHARDY = re.compile(rf"""<(@(?:[\w$.-]++|{_NAME})|mesh<(?:{_NAME}|[^<>"'])*+>), \[(?:{_NAME}|[^<>"'])*+>""")


def mesh_sizes(mesh: str) -> dict[str, int]:
    """By the axis's name, in its quotes."""
    return {name: int(size) for name, size in _MESH_AXIS.findall(mesh)}


def axis_names(written: str) -> list[str]:
    return [name for name, _ in _AXIS.findall(written)]


def over_mesh(written: str, sizes: Mapping[str, int], only: Container[str] | None = None) -> Sharding:
    """With `only`, the other axes of the mesh cut nothing."""
    dimensions = _DIMENSIONS.search(written)
    tiles = []
    for dimension in _DIMENSION.findall(dimensions[1] if dimensions else ""):
        axes = [(name, part) for name, part in _AXIS.findall(dimension) if only is None or name in only]
        tiles.append(math.prod(int(part or sizes.get(name, 0)) for name, part in axes))
    if 0 in tiles:
        return Sharding(written, is_understood=False)
    return Sharding(written, tuple(tiles) or None)


@lru_cache(1024)
def in_shardy(attr: bytes, meshes: tuple[bytes, ...]) -> Sequence[tuple[str, Mapping[str, int]]]:
    """Each sharding in an attr, with the sizes of its mesh. A mesh is written as `@name = <...>`."""
    definitions = dict(mesh.decode(errors="replace").partition(" = <")[::2] for mesh in meshes)
    shardings = _SHARDY.finditer(attr.decode(errors="replace"))
    return [(found[0], mesh_sizes(definitions.get(found[1], found[1]))) for found in shardings]
