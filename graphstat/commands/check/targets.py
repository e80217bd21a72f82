"""Will it run there? One finding for each op and cause."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from graphstat.commands.findings import Finding, finding
from graphstat.errors import GraphstatError, require_choice, shorten
from graphstat.program import Program
from graphstat.registry.support import tool_version
from graphstat.targets import TARGETS
from graphstat.targets.advice import advice
from graphstat.targets.site import Obstacle


def chosen_opset(target: str | None, opset: int | None) -> int:
    """Raises GraphstatError for a target or an opset that there isn't."""
    require_choice("--for", target, tuple(TARGETS))
    opsets = TARGETS[target].opsets if target else range(1)
    if opset is not None and len(opsets) == 1:
        raise GraphstatError("--opset goes with --for onnx.")
    if opset is not None and opset not in opsets:
        raise GraphstatError(f"--opset takes a number from {opsets[0]} to {opsets[-1]}, not {opset}.")
    return opsets[-1] if opset is None else opset


def note(target: str, opset: int) -> str:
    row = TARGETS[target]
    return f"Checked against {row.tool.format(tool_version(row.facts))}{f', at opset {opset}' if opset else ''}."


def findings(program: Program, target: str, opset: int) -> Iterator[Finding]:
    if program.graph.container == "mlir":
        raise GraphstatError("--for is for a GraphDef or a SavedModel, which is what those tools take. This is MLIR.")
    obstacles = TARGETS[target].obstacles(program.model_for_target(opset))
    found = list(_grouped(program, obstacles))
    if TARGETS[target].runs_in_tensorflow:
        found += must_compile_findings(program, "error")
    return (replace(own, target=target) for own in found)


def must_compile_findings(program: Program, severity: str = "warning") -> Iterator[Finding]:
    """What stops a function that jit_compile=True has marked. The file loads all the same."""
    for name in program.must_compile_functions:
        for error in _grouped(program.as_file, program.as_file.compile_errors(name)):
            message = f"{shorten(name)} is marked _XlaMustCompile, so calling it fails. {error.message}"
            yield replace(error, severity=severity, code="must-compile", message=message, own_remedy=None)


def _grouped(program: Program, obstacles: Iterable[Obstacle]) -> Iterator[Finding]:
    groups: dict[tuple[str, str, str], dict[tuple[str | None, int], Obstacle]] = defaultdict(dict)
    for obstacle in sorted(obstacles, key=lambda own: (own.flow.name or "", own.number)):
        op = obstacle.flow.nodes[obstacle.number].op
        groups[op, obstacle.code, obstacle.message][obstacle.flow.name, obstacle.number] = obstacle
    for (op, code, message), nodes in groups.items():
        first = next(iter(nodes.values()))
        remedy = first.remedy or advice(first)
        scope = program.scope_of(first.flow.name, first.flow.nodes[first.number]) or None
        yield replace(finding(code, first.flow, first.number, message, remedy), op=op, nodes=len(nodes), scope=scope)
