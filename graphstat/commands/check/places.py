"""Where a finding is, in the user's terms: its layers and its line of source."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from graphstat.commands.findings import Finding
from graphstat.ir.graph import Node, Origin
from graphstat.program import Program


def placed(program: Program, finding: Finding, nodes: Sequence[tuple[str | None, Node]]) -> Finding:
    """Each node comes with its function. The first is the finding's own."""
    function, first = nodes[0]
    layers = [program.layer_of(*own) for own in nodes]
    origin = first.origin or Origin(first.name, function)
    finding = replace(finding, layer=layers[0], layers=tuple(dict.fromkeys(filter(None, layers))))
    return replace(finding, source=program.location_of(function, first), origin=origin)


def placed_by_name(program: Program, findings: Iterable[Finding]) -> Iterator[Finding]:
    for own in findings:
        flow = program.flows[own.function if own.function in program.graph.function_by_name else None]
        number = flow.index.get(own.node or "")
        yield own if number is None else placed(program, own, [(own.function, flow.nodes[number])])
