"""What would stop a graph from importing or running, whatever the target."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from graphstat.analyses.shapes.named_sizes import first_overrun
from graphstat.analyses.targets.coverage import unfollowed_calls
from graphstat.analyses.targets.live_nodes import Simplifications
from graphstat.analyses.targets.model import Model
from graphstat.commands.check import attributes, devices, functions, risks, sharding, structure
from graphstat.commands.findings import Finding, finding, shape_findings
from graphstat.formats.containers import container_of
from graphstat.formats.shardings.attrs import is_sharded
from graphstat.graph import walks
from graphstat.graph.calls import calls, is_plain_call
from graphstat.graph.selection import Part, called_parts
from graphstat.ir.graph import Graph
from graphstat.program import Program

GRAPH_CHECKS = (structure.versions, structure.library, structure.dangling_tensors, risks.size)
BODY_CHECKS = (
    *(structure.names, structure.edges, structure.inputs, structure.function_references, structure.colocations),
    *(functions.returns, functions.input_names, devices.devices, attributes.attributes, attributes.unknown_ops),
)
GENERAL_CHECKS = (structure.edges, structure.callees)


def of_file(program: Program) -> list[Finding]:
    is_whole_graph = program.selection.function is None
    findings = _of_graph(program.graph) if is_whole_graph else []
    is_imported = container_of(program.graph).holds_graph_def
    imported = _always_called(program.graph) if is_imported else set()
    parts = program.bodies if is_whole_graph else [program.root]
    for part in parts:
        is_function = is_imported and part.function is not None
        for own in _of_body(program, part):
            is_deferred = is_function and (part.name not in imported or own.code == "missing-function")
            if is_deferred and own.severity == "error":
                own = replace(own, severity="warning", message=f"{own.message} This fails only if the function runs.")
            findings.append(own)
    if is_imported:
        for part in parts:
            findings += _selected(part, risks.risky_ops(program.flows, program.flows.of(part.function)))
        findings += devices.cpu_kernels(program, parts)
        findings += _unfollowed(program, parts)
    if overrun := first_overrun(program.imported_shapes, program.sizes.root):
        message = f"It looks up {overrun.positions:,} positions in a table of {overrun.rows:,}."
        findings.append(finding("overrun-table", overrun.body.flow, overrun.number, message))
    return findings


def before_any_target(program: Program) -> list[Finding]:
    """A tool imports the whole main graph, and then picks the model from it."""
    if program.selection.function:
        return []
    main = program.bodies[0]
    return _errors([*_of_graph(program.graph), *_selected(main, _in_structure(program, main))])


def of_model(program: Program, model: Model) -> list[Finding]:
    """Any function of a model may run. Only a branch that a constant rules out may be made for other shapes."""
    parts = [program.root, *called_parts(program.flows, program.root)]
    errors = _errors([own for part in parts for own in _of_body(program, part)])
    if not any(own.function and own.code == "shape-contradiction" for own in errors):
        return errors
    entered = {site.flow.name for site in model.live_nodes(Simplifications(picks_branches=True, folds=False))}
    return [own for own in errors if own.code != "shape-contradiction" or own.function in {None, *entered}]


def _errors(findings: list[Finding]) -> list[Finding]:
    return [own for own in findings if own.severity == "error"]


def _of_graph(graph: Graph) -> list[Finding]:
    return [own for run in GRAPH_CHECKS for own in run(graph)]


def _of_body(program: Program, part: Part) -> list[Finding]:
    found = _in_structure(program, part)
    if not program.graph.is_partitioned and any(map(is_sharded, part.all_nodes)):
        found += sharding.shardings(program.imported_shapes.body_of(part.function))
    with_bad_attrs = {own.node for own in found if own.code in ("missing-attr", "invalid-attr")}
    in_shapes = shape_findings(program.imported_shapes.runs_of(part.function), part.numbers)
    found += (own for own in in_shapes if own.node not in with_bad_attrs)
    return _selected(part, found)


def _in_structure(program: Program, part: Part) -> list[Finding]:
    flow = program.flows.of(part.function)
    if not container_of(program.graph).holds_graph_def:  # so the rules of TensorFlow's importer don't apply
        return [own for run in GENERAL_CHECKS for own in run(flow)]
    found = [own for run in BODY_CHECKS for own in run(flow)]
    return [*found, *functions.call_signatures(program.flows, flow)]


def _selected(part: Part, findings: Iterable[Finding]) -> list[Finding]:
    selected = {None, *(part.all_nodes[number].name for number in part.numbers)}
    return [own for own in findings if own.node in selected]


def _unfollowed(program: Program, parts: list[Part]) -> Iterator[Finding]:
    """One finding for each limit, at the first call that met it."""
    runs = (run for part in parts for run in program.imported_shapes.runs_of(part.function))
    gaps = [gap for run in runs for gap in unfollowed_calls(program.flows, run)]
    for gap in {gap.message: gap for gap in reversed(gaps)}.values():
        yield finding(gap.code, gap.flow, gap.number, gap.message, gap.remedy)


def _always_called(graph: Graph) -> set[str]:
    """The functions that TensorFlow looks into on import: those that plain calls lead to."""
    callers = [(body, node) for body, nodes in graph.bodies() for node in nodes if is_plain_call(graph, node)]
    edges = [(body or "", call.function.name) for body, node in callers for call in calls(graph, node)]
    return walks.descendants(walks.digraph([""], edges), [""]) if edges else set()
