"""Where a run converts between dtypes, which is what mixed precision pays for."""

from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass

from graphstat.analyses.cost.execution import Execution
from graphstat.analyses.cost.parameters import total
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.ir.graph import Node
from graphstat.ir.sizes import as_number


@dataclass(frozen=True, slots=True)
class Casts:
    source: str | None
    target: str | None
    scope: str | None
    nodes: int
    output_bytes: int | None
    """For one run of each."""


def find_casts(
    execution: Execution, selected: Callable[[BodyShapes], Container[int]], scope_of: Callable[[str | None, Node], str]
) -> tuple[Casts, ...]:
    """The most bytes first."""
    groups = defaultdict(list)
    for body, steps in execution.steps.items():
        flow, numbers = body.flow, selected(body)
        for number in (number for number in steps if flow.nodes[number].kind == "Cast" and number in numbers):
            source, target = (
                flow.output_dtype(own).name for own in (next(iter(flow.inputs[number]), None), (number, 0))
            )
            if source != target:
                key = source, target, scope_of(flow.name, flow.nodes[number]) or None
                groups[key].append(total(map(as_number, steps[number].output_bytes)).known)
    rows = (Casts(*key, len(sizes), total(sizes).known) for key, sizes in groups.items())
    return tuple(sorted(rows, key=lambda row: -(row.output_bytes or 0)))
