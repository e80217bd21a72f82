"""Gives a node what the file says elsewhere about its sharding: the mesh, and the attrs of its function's results."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import starmap

from graphstat.formats.mlir.attributes import SYMBOL
from graphstat.formats.mlir.scanner import as_name
from graphstat.formats.mlir.syntax import Op, shared
from graphstat.formats.shardings.named import axis_names, in_shardy, over_mesh
from graphstat.ir.attrs import Attrs, many, one, text
from graphstat.ir.graph import MESHES, RESULT_SHARDINGS, CommonForm, Node, TensorRef
from graphstat.ir.shape import Shape
from graphstat.ops.families import MANUAL_COMPUTATION


class Meshes:
    """Those that one module defines."""

    def __init__(self, ops: Iterable[Op]) -> None:
        definitions = [op.form.attrs for op in ops if op.form.name == "sdy.mesh"]
        self._by_name = {text(own.get("sym_name")): text(own.get("mesh")) or "" for own in definitions}

    def added_to(self, attrs: Attrs) -> Attrs:
        if not self._by_name:
            return attrs
        values = [value for key, value in attrs.items() if "sharding" in key]
        texts = [text(item) or "" for value in values for item in (value if isinstance(value, tuple) else [value])]
        named = {found[0]: self._by_name.get(as_name(found[1])) for own in texts for found in SYMBOL.finditer(own)}
        meshes = [f"{symbol} = {mesh.removeprefix('#sdy.mesh')}".encode() for symbol, mesh in named.items() if mesh]
        return shared({**attrs, MESHES: tuple(meshes)}) if meshes else attrs


def with_manual_tiles(attrs: Attrs) -> CommonForm:
    """How a manual computation's axes cut each input and each output, and on how many devices it runs its region."""
    axes, meshes = axis_names(text(attrs.get("manual_axes")) or ""), many(attrs.get(MESHES), bytes) or ()
    inward = in_shardy(one(attrs.get("in_shardings"), bytes) or b"", meshes)
    outward = in_shardy(one(attrs.get("out_shardings"), bytes) or b"", meshes)
    mesh = next((sizes for _, sizes in (*inward, *outward)), dict[str, int]())

    def tiles(written: str, sizes: Mapping[str, int]) -> Shape:
        sharding = over_mesh(written, sizes, axes)
        return Shape(sharding.tiles or () if sharding.is_understood else None)

    common: Attrs = {
        "input_tiles": tuple(starmap(tiles, inward)),
        "output_tiles": tuple(starmap(tiles, outward)),
        "devices": math.prod(mesh.get(axis, 0) for axis in axes),
    }
    return CommonForm(MANUAL_COMPUTATION, common)


def with_result_shardings(
    nodes: Sequence[Node], returned: Sequence[str], result_attrs: Sequence[Attrs], meshes: Meshes
) -> tuple[Node, ...]:
    """`returned` are the function's results, each written like an input."""
    stated: dict[str, dict[int | None, bytes]] = defaultdict(dict)
    for source, attrs in zip(returned, result_attrs, strict=False):
        sharding = one(attrs.get("sdy.sharding", attrs.get("mhlo.sharding")), bytes)
        if sharding is not None:
            name, port, _ = TensorRef.parse(source)
            stated[name].setdefault(port, sharding or b"{replicated}")

    def marked(node: Node) -> Node:
        listed = tuple(stated[node.name].get(port, b"") for port in range(len(node.result_types or ())))
        return replace(node, attrs=meshes.added_to(shared({**node.attrs, RESULT_SHARDINGS: listed})))

    return tuple(marked(node) if node.name in stated else node for node in nodes) if stated else tuple(nodes)
