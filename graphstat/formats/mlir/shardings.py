"""Gives a node what the file says elsewhere about its sharding: the mesh, and the attrs of its function's results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from graphstat.formats.mlir.attributes import SYMBOL
from graphstat.formats.mlir.scanner import as_name
from graphstat.formats.mlir.syntax import Op, shared
from graphstat.ir.attrs import Attrs, one, text
from graphstat.ir.graph import Node, TensorRef
from graphstat.ops.dialects import MESHES, RESULT_SHARDINGS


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
