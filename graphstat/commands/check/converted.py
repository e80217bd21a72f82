"""The targets of a .tflite. They take the whole file, as a runtime does."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from graphstat.analyses.targets import micro
from graphstat.analyses.targets.float_islands import Island, float_islands, has_quantized_activations
from graphstat.commands.check.places import placed
from graphstat.commands.findings import Finding, finding
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.ir.graph import Node
from graphstat.options import EVERYTHING, FILE_SHAPES
from graphstat.program import Program

_MOST_OPS, _MOST_NODES = 24, 4
_QUANTIZE_IT = (
    "Convert with optimizations = [tf.lite.Optimize.DEFAULT], a representative_dataset, and "
    "target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]."
)


def examine(program: Program, target: str) -> tuple[list[Finding], list[Diagnostic]]:
    if target not in TARGETS:
        others = " or ".join(TARGETS)
        raise GraphstatError(f"--for {target} is for a GraphDef or a SavedModel. A .tflite takes --for {others}.")
    is_as_stored = program.selection == EVERYTHING and program.shape_options == FILE_SHAPES
    findings = [replace(own, target=target) for own in TARGETS[target](program)]
    return findings, [] if is_as_stored else [diagnostic("whole-file")]


def _for_micro(program: Program) -> Iterator[Finding]:
    """One finding for each op and cause."""
    groups: dict[tuple[str | None, str], list[micro.Refusal]] = defaultdict(list)
    for refusal in micro.refusals(program.graph):
        groups[refusal.node.op if refusal.node else None, refusal.message].append(refusal)
    for refusals in groups.values():
        code, message, remedy, function, _ = refusals[0]
        nodes = [own.node for own in refusals if own.node]
        yield _about(program, finding(code, None, None, message, remedy), function, nodes)
    yield _resolver(micro.resolver_methods(program.graph))


def _resolver(methods: Mapping[str, str]) -> Finding:
    """Its remedy is the C++."""
    listed = ", ".join(f"{op} with {method}()" for op, method in methods.items())
    statements = [f"tflite::MicroMutableOpResolver<{len(methods)}> resolver;"]
    statements += (f"resolver.{method}();" for method in methods.values())
    return finding("resolver", None, None, f"Register {listed or 'no op'}.", "\n".join(statements))


def _for_int8(program: Program) -> Iterator[Finding]:
    is_quantized = has_quantized_activations(program.graph)
    for island in float_islands(program.graph):
        ops = _listed(list(dict.fromkeys(node.op for node in island.nodes)), _MOST_OPS)
        if is_quantized:
            found = finding("stays-float", None, None, f"In float: {ops}{_borders(island)}.")
        else:
            found = finding("stays-float", None, None, f"No activation is quantized. In float: {ops}.", _QUANTIZE_IT)
        yield _about(program, found, island.function, island.nodes)


def _borders(island: Island) -> str:
    sides = ("after the DEQUANTIZE", island.dequantizers), ("before the QUANTIZE", island.quantizers)
    return "".join(f", {side} {_listed([node.name for node in nodes], _MOST_NODES)}" for side, nodes in sides if nodes)


def _listed(names: Sequence[str], most: int) -> str:
    more = [f"{len(names) - most:,} more"] if len(names) > most else []
    *others, last = map(shorten, [*names[:most], *more])
    return f"{', '.join(others)} and {last}" if others else last


def _about(program: Program, found: Finding, function: str | None, nodes: Sequence[Node]) -> Finding:
    if not nodes:
        return replace(found, function=function)
    scope = program.scope_of(function, nodes[0]) or None
    found = replace(found, node=nodes[0].name, function=function, op=nodes[0].op, nodes=len(nodes), scope=scope)
    return placed(program, found, [(function, node) for node in nodes])


TARGETS = {"micro": _for_micro, "tflite-int8": _for_int8}
