"""The picture: every box of the model's tree, each with the layout of its parts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphstat.analyses.boxes.arrows import bundle_edges, carried_shapes, entering_edges, thinned
from graphstat.analyses.boxes.attachments import Attachments
from graphstat.analyses.boxes.box import BoxTree
from graphstat.analyses.boxes.labels import arrow_text, ranked_ops, weight_shapes
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.shape import format_dims
from graphstat.pictures.dot import can_lay_out
from graphstat.pictures.page.layout import BOX_WIDTH, Edge, lay_out
from graphstat.pictures.page.pool import Pool
from graphstat.program import Program
from graphstat.render.cells import printable

_MAX_NESTED_CALLS = 12
_MAIN_OPS = 3


class Boxes:
    """A box's nodes are a range of `order`. A function is inside the box of the first node that calls it.

    Its arguments have no boxes there, as the arrows into the call stand for them.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._waiting = {part.name: part for part in program.bodies}
        self.order: list[tuple[Dataflow, int]] = []
        self._columns: dict[str, list[int]] = {key: [] for key in ("parent", "start", "end")}
        self._groups: dict[int, dict[str, Any]] = {}
        self._weights: dict[int, str] = {}
        self._layouts = Pool[tuple[int, tuple[Edge, ...]]]()
        """By the number of parts and their edges. Most layers are like an earlier one, and share its layout."""
        self._savers = 0
        root = self._start(-1)
        entry = program.entry_function
        functions = [entry] if program.flows[entry].nodes else [name for name in self._waiting if name]
        self._add_functions(root, functions, 0)
        self._columns["end"][root] = len(self.order)

    @property
    def data(self) -> dict[str, Any]:
        layouts = [lay_out(parts, edges)._asdict() for parts, edges in self._layouts]
        return {
            **self._columns,
            "groups": self._groups,
            "weights": self._weights,
            "layouts": layouts,
            "width": BOX_WIDTH,
        }

    @property
    def diagnostics(self) -> list[Diagnostic]:
        savers = [diagnostic("no-saver", self._savers)] if self._savers else []
        return savers if can_lay_out() else [*savers, diagnostic("plain-rows", "")]

    def _start(self, parent: int) -> int:
        for key, value in (("parent", parent), ("start", len(self.order)), ("end", 0)):
            self._columns[key].append(value)
        return len(self._columns["parent"]) - 1

    def _add_functions(self, box: int, names: Sequence[str | None], depth: int) -> None:
        parts = [self._waiting.pop(name) for name in dict.fromkeys(names) if name in self._waiting]
        added = 0
        for part in parts:
            flow = self._program.flows.of(part.function)
            root, attachments = self._program.hierarchy(flow, part.body_numbers if depth else part.numbers)
            self._savers += attachments.savers
            if root:
                body = _Body(flow, attachments, self._program.shapes.body_of(flow.function), depth)
                self._groups[self._add(root, box, "", body)] |= {"isBody": True}
                added += 1
        if added or not depth:
            self._groups[box] = {"layout": self._layouts[added, ()], "arrows": [], "leftOut": 0}

    def _add(self, tree: BoxTree, parent: int, scope: str, body: "_Body") -> int:
        box, flow = self._start(parent), body.flow
        if tree.parts:
            self._groups[box] = self._group(tree, scope, body)
            for part in tree.parts:
                self._add(part, box, tree.inner_scope, body)
        else:
            self.order += [(flow, number) for number in tree.members]
            if len(tree.members) > 1 and (shapes := weight_shapes(flow, tree.members[1:], body.shapes)):
                self._weights[box] = " ".join(map(format_dims, shapes[:_MAIN_OPS]))
            if self._waiting and body.depth < _MAX_NESTED_CALLS:
                called = [name for number in tree.members for name in self._callees(flow, number)]
                self._add_functions(box, called, body.depth + 1)
        self._columns["end"][box] = len(self.order)
        return box

    def _callees(self, flow: Dataflow, number: int) -> list[str]:
        """A function that the default signature runs goes inside that signature's call, with its cost."""
        names, needed = flow.graph.callees(flow.nodes[number]), self._program.needed_by_default
        if needed is None or (flow.name in needed.functions if flow.function else number in needed.nodes):
            return names
        return [name for name in names if name not in needed.functions]

    def _group(self, tree: BoxTree, scope: str, body: "_Body") -> dict[str, Any]:
        flow = body.flow
        boxes = [part.members for part in tree.parts]
        bundles = bundle_edges(flow, boxes, body.attachments)
        inner, arrows = thinned(bundles), []
        kept = inner | entering_edges(flow, boxes, body.attachments)
        for edge in sorted(kept):
            tensors, controls = kept[edge]
            shapes = carried_shapes(flow, kept[edge], body.shapes)
            arrows.append([arrow_text(len(tensors or controls), not tensors, shapes), int(not tensors)])
        return {
            "label": printable(tree.title_within(scope)),
            "path": printable(tree.title_within()),
            "scope": printable(tree.inner_scope),
            "ops": printable(", ".join(list(ranked_ops([flow.nodes[n] for n in tree.members]))[:_MAIN_OPS])),
            "repeats": tree.repeats,
            "layout": self._layouts[len(tree.parts), tuple(sorted(kept))],
            "arrows": arrows,
            "leftOut": len(bundles) - len(inner),
        }


class _Body(NamedTuple):
    flow: Dataflow
    attachments: Attachments
    shapes: BodyShapes
    depth: int
    """How many calls it is in."""
