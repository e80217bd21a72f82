"""Something that is wrong with a graph."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from graphstat.shapes.engine import Body


@dataclass(frozen=True, slots=True)
class Finding:
    severity: str
    """`error`, `warning` or `info`."""
    code: str
    node: str | None
    function: str | None
    message: str


def shape_findings(runs: Sequence[Body], numbers: Iterable[int], severity: str = "error") -> Iterator[Finding]:
    """One for each node, from the first of its function's runs that has one."""
    faults = {number: fault for run in reversed(runs) for number, fault in run.faults.items()}
    flow = runs[0].flow
    for number in sorted(faults.keys() & numbers):
        yield Finding(severity, faults[number].code, flow.nodes[number].name, flow.name, faults[number].message)
