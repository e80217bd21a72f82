"""MLIR text, in generic or custom form. docs/mlir.md says how it becomes a Graph."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from graphstat.diagnostics import diagnostic
from graphstat.formats.mlir.body import Body
from graphstat.formats.mlir.dialects import DEFINITIONS
from graphstat.formats.mlir.locations import Locations
from graphstat.formats.mlir.parser import Parser
from graphstat.formats.mlir.sections import choose, find_parts
from graphstat.formats.mlir.shardings import Meshes
from graphstat.formats.mlir.syntax import Op, shared
from graphstat.formats.names import UniqueNames
from graphstat.formats.source import Source
from graphstat.ir.attrs import AttrValue, FunctionRef, text
from graphstat.ir.graph import Function, Graph, Node, SavedFunction, Section, function_names


def read(source: Source, section: int | str | None) -> Graph:
    content = source.text()
    parts, diagnostics = choose(find_parts(content), section)
    program = _Program()
    sections, unread = [], set()
    for part in parts:
        parser = Parser(content, part.start, part.end)
        first_node, first_function = len(program.nodes), len(program.functions)
        ops = parser.top_level()
        program.add_module(ops, Locations(parser.locations), parser.attributes.referenced)
        names = frozenset(node.name for node in program.nodes[first_node:])
        own = Graph(tuple(program.nodes[first_node:]), tuple(program.functions[first_function:]))
        sections.append(Section(part.number, part.title, names, frozenset(own.function_by_name)))
        unread |= parser.unread
    if unread:
        diagnostics.append(diagnostic("unknown-types", sorted(unread)))
    graph = Graph(tuple(program.nodes), tuple(program.functions), program.producer, "mlir", sections=tuple(sections))
    exported = _exported_functions(graph)
    entry = exported[0].name if exported else None
    return replace(graph, diagnostics=tuple(diagnostics), saved_functions=exported, entry_function=entry)


class _Program:
    """What is outside any function is the main graph. A function's definition is a node of it."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.functions: list[Function] = []
        self.producer: int | None = None
        self._node_names, self._function_names = UniqueNames(), UniqueNames()

    def add_module(self, ops: Sequence[Op], locations: Locations, referenced: Container[str]) -> None:
        meshes = Meshes(ops)
        main = Body("", locations, self._function_names, meshes)
        main.node_names = self._node_names
        functions, renamed = [], dict[str, str]()
        for op in ops:
            versions = op.form.attrs.get("tf.versions") or (op.form.name == "tfg.graph" and op.form.attrs.get("value"))
            if producer := re.search(r"producer = (\d{1,9})", text(versions) or ""):
                self.producer = int(producer[1])
            if op.form.name == "builtin.module":
                for region in op.regions:
                    self.add_module(region.ops, locations, referenced)
            elif op.form.name in DEFINITIONS:
                symbol = text(op.form.attrs.get("sym_name")) or "function"
                body = Body(self._function_names.claim(symbol), locations, self._function_names, meshes)
                if body.name != symbol and symbol in referenced:
                    renamed[symbol] = body.name
                for region in op.regions[:1]:
                    body.add_region(region)
                functions.append(body.to_function(op.form.attrs))
                name = self._node_names.claim(f"@{body.name}")
                main.nodes.append(Node(name, op.form.name, (), "", op.form.attrs, (), common=op.form.common))
            else:
                main.add_ops([op])
        main.resolve_early()
        self.nodes += _calling(main.nodes, renamed)
        self.functions += (replace(own, nodes=tuple(_calling(own.nodes, renamed))) for own in functions)


def _calling(nodes: Sequence[Node], renamed: Mapping[str, str]) -> Iterator[Node]:
    """Each module has its own symbols. A function whose name an earlier module has taken gets another."""

    def meant(value: AttrValue) -> AttrValue:
        if isinstance(value, tuple):
            return tuple(map(meant, value))  # type: ignore[arg-type]
        return replace(value, name=renamed.get(value.name, value.name)) if isinstance(value, FunctionRef) else value

    for node in nodes:
        if renamed and (node.regions or any(any(function_names(value)) for value in node.attrs.values())):
            regions = tuple(replace(own, nodes=tuple(_calling(own.nodes, renamed))) for own in node.regions)
            attrs = shared({key: meant(value) for key, value in node.attrs.items()})
            node = replace(node, attrs=attrs, regions=regions)
        yield node


def _exported_functions(graph: Graph) -> tuple[SavedFunction, ...]:
    """The likeliest first. A tfg.graph is its own model."""
    if any(node.op == "tfg.graph" for node in graph.nodes):
        return ()

    def penalties(function: Function) -> tuple[object, ...]:
        attrs = function.attrs
        is_exported = "tf.entry_function" in attrs or "tf_saved_model.exported_names" in attrs
        is_initializer = "tf_saved_model.initializer_type" in attrs
        return function.name != "main", is_initializer, not is_exported, _is_private(function), -len(function.nodes)

    ranked = sorted(graph.functions, key=penalties)
    return tuple(SavedFunction(own.name, own.name, ()) for own in ranked if own is ranked[0] or not _is_private(own))


def _is_private(function: Function) -> bool:
    return function.attrs.get("sym_visibility") == b"private"
