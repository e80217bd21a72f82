"""Where are the parameters, bytes and FLOPs?"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from graphstat.analysis.constants import Constant, Duplicate, survey_constants
from graphstat.analysis.groups import Grouper, grouper, require_choice
from graphstat.analysis.selection import EVERYTHING, NodeTest, Part, Selection, node_test, root_part
from graphstat.analysis.weights import total
from graphstat.calls import reachable_functions
from graphstat.cost.counting import Plan
from graphstat.dataflow import Dataflows
from graphstat.entry import default_signature
from graphstat.errors import shorten
from graphstat.model.dtypes import element_size
from graphstat.model.graph import Graph, Node
from graphstat.model.shape import element_count
from graphstat.registry.families import CONSTANTS
from graphstat.registry.ops import constant_of
from graphstat.shapes.engine import Body
from graphstat.shapes.facts import Held
from graphstat.shapes.given import NO_OPTIONS, ShapeOptions
from graphstat.shapes.infer import Inference
from graphstat.shapes.sizes import plain
from graphstat.shapes.variables import find_variables, storage

GROUPINGS = ("op", "scope", "cluster", "node")

_Key: TypeAlias = tuple[str | None, str | None]
"""A row's group and, by node, its function."""


@dataclass(frozen=True, slots=True)
class CostRow:
    """Each number is the sum of what is known, and None if nothing is."""

    group: str | None
    function: str | None
    nodes: int
    """A function's nodes count once for each call, as their FLOPs and output bytes do."""
    flops: int | None
    parameters: int | None
    constant_elements: int | None
    output_bytes: int | None


@dataclass(frozen=True, slots=True)
class Uncounted:
    op: str
    nodes: int
    reason: str


@dataclass(frozen=True, slots=True)
class Cost:
    by: str
    flops: int | None
    variable_parameters: int | None
    constant_elements: int | None
    constant_bytes: int | None
    costs: tuple[CostRow, ...]
    uncounted: tuple[Uncounted, ...]
    constants: tuple[Constant, ...]
    duplicates: tuple[Duplicate, ...]
    notes: tuple[str, ...]


@dataclass(slots=True)
class _Tally:
    nodes: int = 0
    flops: list[int | None] = field(default_factory=list)
    parameters: list[int | None] = field(default_factory=list)
    constant_elements: list[int | None] = field(default_factory=list)
    output_bytes: list[int | None] = field(default_factory=list)


def count_cost(
    graph: Graph,
    selection: Selection = EVERYTHING,
    options: ShapeOptions = NO_OPTIONS,
    *,
    by: str = "op",
    depth: int = 1,
) -> Cost:
    """Of what runs: all that the signature needs, else the main graph, with the functions that they call."""
    require_choice("by", by, GROUPINGS)
    flows, notes = Dataflows(graph), list[str]()
    if not (selection.is_walk or selection.function) and (signature := default_signature(graph)):
        selection = replace(selection, signature=signature.key)
        notes.append(f"This is what signature {signature.key} needs.")
    root = root_part(flows, selection)
    inference = Inference(flows, replace(options, batch=1 if options.batch is None else options.batch), root.name)
    body = inference.body_of(root.function)
    plan = Plan()
    plan.add(body, [number for number in root.numbers if number not in body.flow.arguments])
    counter = _Counter(by, grouper(flows, by, depth, selection, notes), node_test(flows, selection, notes))
    counter.add_runs(plan, body)
    constants = counter.add_weights(flows, root, body)

    tallies = counter.tallies
    parameters, elements, output_bytes = (
        total(item for tally in tallies.values() for item in getattr(tally, key))
        for key in ("parameters", "constant_elements", "output_bytes")
    )
    nbytes = total(tensor.nbytes if (tensor := constant_of(node)) else None for _, node in constants)
    notes += _batch_notes(flows, root, inference.given.batched) if options.batch is None else []
    notes += [*inference.notes, *_assumptions(plan, counter)]
    notes += parameters.notes("Variables of unknown shape") + nbytes.notes("Constants of unknown size")
    notes += output_bytes.notes("Outputs of unknown size")
    uncounted = sorted(counter.uncounted.items(), key=lambda item: (-item[1], item[0]))
    largest, duplicates = survey_constants(constants)
    return Cost(
        by=by,
        flops=_known_flops([item for tally in tallies.values() for item in tally.flops]),
        variable_parameters=parameters.known,
        constant_elements=elements.known,
        constant_bytes=nbytes.known,
        costs=tuple(sorted(_rows(tallies), key=_largest_first)),
        uncounted=tuple(Uncounted(op, nodes, reason) for (op, reason), nodes in uncounted),
        constants=tuple(largest),
        duplicates=tuple(duplicates),
        notes=tuple(notes),
    )


class _Counter:
    def __init__(self, by: str, group_of: Grouper, is_selected: NodeTest) -> None:
        self._by, self._group_of, self._is_selected = by, group_of, is_selected
        self.tallies: dict[_Key, _Tally] = defaultdict(_Tally)
        self.uncounted = Counter[tuple[str, str]]()
        self.has_repeated_calls = False

    def _key(self, function: str | None, node: Node, cluster: str | None = None) -> _Key:
        return cluster or self._group_of(function, node), function if self._by == "node" else None

    def add_runs(self, plan: Plan, root: Body) -> None:
        # How often each body runs, by the cluster that its call is in.
        runs: dict[Body, Counter[str | None]] = defaultdict(Counter)
        runs[root][None] = 1
        seen = Counter[str | None]()
        for body, steps in reversed(plan.steps.items()):
            flow = body.flow
            for cluster, times in runs[body].items():
                seen[flow.name] += times
                for number, flops, callees in steps:
                    node = flow.nodes[number]
                    key = self._key(flow.name, node, cluster)
                    for callee in callees:
                        runs[callee][key[0] if self._by == "cluster" else None] += times
                    if not self._is_selected(flow.name, node):
                        continue
                    tally = self.tallies[key]
                    tally.nodes += times
                    tally.flops.append(None if isinstance(flops, str) else flops * times)
                    tally.output_bytes += (None if n is None else n * times for n in _output_bytes(body, number))
                    if isinstance(flops, str):
                        self.uncounted[node.op, flops] += times
        self.has_repeated_calls = max(seen.values()) > 1

    def add_weights(self, flows: Dataflows, root: Part, body: Body) -> list[tuple[str | None, Node]]:
        """Each variable and each constant once, in every branch. Returns the constants."""
        called = reachable_functions(flows.graph, root.nodes) - {root.name}
        parts = [root, *(Part.whole(flows, flows.graph.function_by_name[name]) for name in sorted(called))]
        constants, stored = [], set()
        for part in parts:
            flow = flows[part.name]
            variables = find_variables(flows, flow, with_arguments=part is root)
            for number in part.numbers:
                node = flow.nodes[number]
                if not (node.op in CONSTANTS or number in variables) or not self._is_selected(flow.name, node):
                    continue
                tally = self.tallies[self._key(flow.name, node)]
                if node.op in CONSTANTS:
                    constants.append((flow.name, node))
                    tally.constant_elements.append(tensor.size if (tensor := constant_of(node)) else None)
                elif storage(flow, number) not in stored:
                    stored.add(storage(flow, number))
                    parameters = variables[number].parameters
                    held = body.fact((number, 0)).contents if part is root else None
                    if parameters is None and isinstance(held, Held) and held.shapes:
                        parameters = element_count(plain(held.shapes[0]))
                    tally.parameters.append(parameters)
        return constants


def _output_bytes(body: Body, number: int) -> Iterator[int | None]:
    """A handle has no size of its own, and an output that nothing reads is scratch space if its shape is unknown."""
    flow = body.flow
    for port, dtype in enumerate(flow.output_dtypes(number)):
        elements, width = element_count(body.shape(number, port)), element_size(dtype.name)
        if elements is not None and width is not None:
            yield elements * width
        elif dtype.name not in ("resource", "variant") and (port == 0 or _is_read(body, number, port)):
            yield None


def _is_read(body: Body, number: int, port: int) -> bool:
    return any(body.flow.inputs[reader][slot] == (number, port) for reader, slot in body.flow.readers[number])


def _known_flops(parts: list[int | None]) -> int | None:
    """Nodes that do no arithmetic must not make an unknown total look like 0."""
    known, unknown = total(parts)
    return None if unknown and not known else known


def _rows(tallies: dict[_Key, _Tally]) -> Iterator[CostRow]:
    for key, tally in tallies.items():
        sums = (total(parts).known for parts in (tally.parameters, tally.constant_elements, tally.output_bytes))
        yield CostRow(*key, tally.nodes, _known_flops(tally.flops), *sums)


def _largest_first(row: CostRow) -> tuple[object, ...]:
    weights = (row.parameters or 0) + (row.constant_elements or 0)
    return -(row.flops or 0), -weights, -(row.output_bytes or 0), row.group or "", row.function or ""


def _batch_notes(flows: Dataflows, root: Part, batched: set[tuple[str | None, int]]) -> list[str]:
    names = [root.body[number].name for number in root.numbers if (root.name, number) in batched]
    if not names and root.function and batched and root.name in reachable_functions(flows.graph, flows.graph.nodes):
        return ["Assumed a batch size of 1 for the main graph's inputs. Set another with --batch."]
    more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
    return [f"Assumed a batch size of 1 for {shorten(name)}{more}. Set another with --batch." for name in names[:1]]


def _assumptions(plan: Plan, counter: _Counter) -> Iterator[str]:
    if counter.has_repeated_calls:
        yield "A function counts once for each call."
    if plan.has_loops:
        yield "Assumed one turn of each loop: its body counts once."
    if plan.has_branches:
        yield "Assumed the dearer branch of each conditional."
    if counter.uncounted:
        yield f"Nodes whose FLOPs can't be counted are left out of the total: {counter.uncounted.total():,}."
