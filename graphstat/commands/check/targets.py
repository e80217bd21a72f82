"""Will it run there? One finding for each op and cause."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from graphstat.analyses.targets import TARGETS
from graphstat.analyses.targets.coverage import NOT_EXAMINED, gaps
from graphstat.analyses.targets.layer_patterns import PatternFinder
from graphstat.analyses.targets.model import Model, function_model
from graphstat.analyses.targets.site import Obstacle
from graphstat.commands.check import converted, faults, models, structure
from graphstat.commands.check.fixed_sizes import with_cures
from graphstat.commands.check.places import placed, placed_by_name
from graphstat.commands.findings import CODES, Finding, finding
from graphstat.commands.sizes import require_names
from graphstat.commands.views import small_model_hint
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, TooLarge, require_choice, shorten
from graphstat.formats.containers import container_of
from graphstat.ops.remedies import remedy
from graphstat.ops.support import tool_version
from graphstat.program import Program

_BY_LAYER = {"stays-float"}
"""The codes that have a finding for each layer too."""


class _Cause(NamedTuple):
    op: str
    code: str
    message: str
    pattern: str | None
    scope: str | None


def chosen_opset(target: str | None, opset: int | None) -> int:
    """Raises GraphstatError for a target or an opset that there isn't."""
    require_choice("--for", target, tuple({**TARGETS, **converted.TARGETS}))
    opsets = TARGETS[target].opsets if target in TARGETS else range(1)
    if opset is not None and len(opsets) == 1:
        raise GraphstatError("--opset goes with --for onnx.")
    if opset is not None and opset not in opsets:
        raise GraphstatError(f"--opset takes a number from {opsets[0]} to {opsets[-1]}, not {opset}.")
    return opsets[-1] if opset is None else opset


def checked_against(target: str | None, opset: int, *, is_converted: bool) -> list[Diagnostic]:
    """A .tflite states what computes in float, so no tool's facts are needed for that."""
    if target == "micro":
        return [diagnostic("checked-against", f"the reference kernels of {tool_version(target)}")]
    if is_converted or target not in TARGETS:
        return []
    row = TARGETS[target]
    tool = row.tool.format(tool_version(row.facts))
    return [diagnostic("checked-against", f"{tool}, at opset {opset}" if opset else tool)]


def examine(program: Program, target: str, opset: int) -> tuple[list[Finding], list[Diagnostic]]:
    if program.graph.schedules:
        return converted.examine(program, target)
    if target not in TARGETS:
        raise GraphstatError(f"--for {target} is for a .tflite. Convert the model first, and check that file.")
    if not (container := container_of(program.graph)).holds_graph_def:
        raise GraphstatError(f"--for is for a GraphDef or a SavedModel, as those tools are. This is {container.title}.")
    require_names(program.shape_options.values, models.named_sizes(program, target))
    of_main_graph = list(placed_by_name(program, faults.before_any_target(program)))
    found, diagnostics = _of_models(program, target, opset)

    def check_again(sizes: Mapping[str, int]) -> list[Finding]:
        return _of_models(program.at_sizes({**program.shape_options.values, **sizes}), target, opset)[0]

    if any(own.may_depend_on_size for own in found):
        found, about_sizes = with_cures(found, models.open_sizes(program, target), check_again)
        diagnostics += about_sizes
    return _merged([*of_main_graph, *found]), diagnostics


def _of_models(program: Program, target: str, opset: int) -> tuple[list[Finding], list[Diagnostic]]:
    found: list[Finding] = []
    diagnostics: list[Diagnostic] = []
    examined: list[str] = []
    for entry in models.entries(program, target):
        keys = tuple(signature.key for signature in entry.signatures)
        own_findings, diagnostics = _of_entry(entry, target, opset)
        found += (replace(own, signatures=keys) for own in own_findings)
        examined += keys
    is_chosen = program.selection.signature is not None
    about_signatures = models.signature_diagnostics(program.graph, examined, is_chosen=is_chosen)
    return found, [*(diagnostics if len(examined) < 2 else ()), *about_signatures]


def _of_entry(entry: models.Entry, target: str, opset: int) -> tuple[list[Finding], list[Diagnostic]]:
    if dangling := list(structure.dangling_tensors(entry.program.graph, entry.signatures)):
        return [replace(own, severity="error") for own in dangling], []
    try:
        program = models.in_model_view(entry.program)
    except TooLarge as error:
        if entry.program.selection.view:
            raise
        return [replace(finding(NOT_EXAMINED, None, None, str(error)), target=target)], []
    model = models.model_of(program, opset)
    own_findings = (replace(own, target=target) for own in _of_target(program, model, target))
    found = [*placed_by_name(program, faults.of_model(program, model)), *own_findings]
    return found, [*program.diagnostics, *small_model_hint(program)]


def _of_target(program: Program, model: Model, target: str) -> Iterator[Finding]:
    obstacles = list(TARGETS[target].obstacles(model))
    if not TARGETS[target].runs_in_tensorflow:
        refused = {(own.flow, own.number) for own in obstacles if CODES[own.code][0] == "error"}
        obstacles += (gap for gap in gaps(model, TARGETS[target].facts) if (gap.flow, gap.number) not in refused)
        yield from _grouped(program, model, obstacles, target)
        return
    yield from _grouped(program, model, obstacles, target)
    yield from must_compile_findings(program, "error")
    for name in program.must_compile_functions:
        file = program.as_file
        marked = function_model(file.flows, file.imported_shapes, name)
        yield from _grouped(file, marked, gaps(marked, "xla"), target)


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Signatures share layers, and a fault of the main graph is one of the model too."""
    merged: dict[Finding, Finding] = {}
    for own in findings:
        first = merged.setdefault(key := replace(own, signatures=()), own)
        merged[key] = replace(first, signatures=tuple(dict.fromkeys(first.signatures + own.signatures)))
    return list(merged.values())


def must_compile_findings(program: Program, severity: str = "warning") -> Iterator[Finding]:
    """What stops a function that jit_compile=True has marked. The file loads all the same."""
    for name in program.must_compile_functions:
        file = program.as_file
        marked = function_model(file.flows, file.imported_shapes, name)
        for error in _grouped(file, marked, file.compile_errors(name), "xla"):
            message = f"{shorten(name)} is marked _XlaMustCompile, so calling it fails. {error.message}"
            error = replace(error, severity=severity, code="must-compile", message=message, own_remedy=None)
            yield replace(error, may_depend_on_size=False)  # it is judged with the sizes that the file has


def _grouped(program: Program, model: Model, obstacles: Iterable[Obstacle], target: str) -> Iterator[Finding]:
    def scope_of(obstacle: Obstacle) -> str | None:
        return program.scope_of(obstacle.flow.name, obstacle.flow.nodes[obstacle.number]) or None

    patterns = PatternFinder(model)
    groups: dict[_Cause, dict[tuple[str | None, int], Obstacle]] = defaultdict(dict)
    for obstacle in sorted(obstacles, key=lambda own: (own.flow.name or "", own.number)):
        layer = scope_of(obstacle) if obstacle.code in _BY_LAYER else None
        pattern = patterns.pattern_at(obstacle.flow, obstacle.number) if CODES[obstacle.code][0] != "info" else None
        cause = _Cause(obstacle.op, obstacle.code, obstacle.message, pattern, layer)
        groups[cause][obstacle.flow.name, obstacle.number] = obstacle
    for (op, code, message, pattern, _), nodes in groups.items():
        first = next(iter(nodes.values()))
        found = finding(code, first.flow, first.number, message, remedy(target, code, op, message) or first.remedy)
        found = replace(found, op=op, nodes=len(nodes), scope=scope_of(first), pattern=pattern)
        may_depend_on_size = found.severity != "info" and all(own.may_depend_on_size for own in nodes.values())
        found = replace(found, may_depend_on_size=may_depend_on_size)
        yield placed(program, found, [(own.flow.name, own.flow.nodes[own.number]) for own in nodes.values()])
