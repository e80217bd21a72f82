"""Adds up the cost of an execution by group, in numbers or in formulas."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple, TypeAlias

from graphstat.analyses.cost.execution import Execution, counted_turns
from graphstat.analyses.cost.parameters import total
from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.commands.groups import grouper
from graphstat.ir.polynomial import Count, sum_of
from graphstat.ir.sizes import as_number
from graphstat.program import Program

Group: TypeAlias = tuple[str | None, str | None]
"""Its name and, where the groups are nodes, its function."""


class _Tally(NamedTuple):
    """What one node adds to its group. Many add the same."""

    nodes: int = 0
    flops: Count | None = 0
    multiply_adds: Count | None = 0
    parameters: tuple[int | None, ...] = ()
    constant_elements: tuple[int | None, ...] = ()
    output_bytes: tuple[Count | None, ...] = ()


class Sums(NamedTuple):
    """Each is the sum of what is known, and None if nothing is."""

    nodes: int
    flops: Count | None
    multiply_adds: Count | None
    parameters: int | None
    constant_elements: int | None
    output_bytes: int | None


class Tallies:
    def __init__(self, program: Program, execution: Execution, by: str, depth: int = 1) -> None:
        self._by, self._group_of = by, grouper(program, by, depth)
        self._groups: dict[Group, list[_Tally]] = defaultdict(list)
        self.uncounted = Counter[tuple[str, str]]()
        """By op and reason."""
        self.runs_of_function = Counter[str | None]()
        self._add_runs(program, execution)
        for function, node, is_constant, elements, _ in program.weights:
            tally = _Tally(constant_elements=(elements,)) if is_constant else _Tally(parameters=(elements,))
            self._groups[self._group_of(function, node), function if by == "node" else None].append(tally)
        self._all = tuple(chain.from_iterable(self._groups.values()))

    def _add_runs(self, program: Program, execution: Execution) -> None:
        tally_of = cache(_tally_of_run)
        # How often each body is called, by the cluster that its call is in and the turns of the loops around that.
        calls: dict[BodyShapes, Counter[tuple[str | None, Count]]] = defaultdict(Counter)
        calls[execution.root][None, 1] = 1
        for body, steps in reversed(execution.steps.items()):
            flow, repeats = body.flow, execution.repeats[body]
            selected = program.costed_numbers(execution, body)
            for (cluster, outer_turns), times in calls[body].items():
                self.runs_of_function[flow.name] += times
                for number, step in steps.items():
                    node, turns = flow.nodes[number], outer_turns * repeats.get(number, 1)
                    group = cluster or self._group_of(flow.name, node)
                    for callee, truth in step.runs:
                        inner_turns = truth * turns * counted_turns(step.turns)
                        calls[callee][group if self._by == "cluster" else None, inner_turns] += times
                    if number not in selected:
                        continue
                    key = group, flow.name if self._by == "node" else None
                    self._groups[key].append(tally_of(step.flops, step.multiply_adds, step.output_bytes, times, turns))
                    if isinstance(step.flops, str):
                        self.uncounted[node.op, step.flops] += times

    def by_group(self) -> dict[Group, Sums]:
        sums_of = cache(_sums)
        return {group: sums_of(tuple(tallies)) for group, tallies in self._groups.items()}

    def output_bytes_by_group(self) -> dict[Group, Count]:
        """The sum of what is known. Unlike that of `by_group`, it may be a formula."""
        sizes = {group: chain(*(own.output_bytes for own in tallies)) for group, tallies in self._groups.items()}
        return {group: sum_of(filter(None, own)) for group, own in sizes.items()}

    @property
    def flops(self) -> Count | None:
        return _known_work([tally.flops for tally in self._all])

    @property
    def multiply_adds(self) -> Count | None:
        return _known_work([tally.multiply_adds for tally in self._all])

    @property
    def lacks_multiply_adds(self) -> bool:
        return any(tally.multiply_adds is None for tally in self._all)

    @property
    def unsized_outputs(self) -> int:
        return sum(tally.output_bytes.count(None) for tally in self._all)


def _tally_of_run(
    flops: Count | str, multiply_adds: Count | None, output_bytes: tuple[Count | None, ...], times: int, turns: Count
) -> _Tally:
    runs = times * turns
    sizes = tuple(size and size * runs for size in output_bytes)
    all_flops = None if isinstance(flops, str) else flops * runs
    return _Tally(times, all_flops, multiply_adds and multiply_adds * runs, output_bytes=sizes)


def _sums(tallies: tuple[_Tally, ...]) -> Sums:
    nodes, flops, multiply_adds, *sizes = zip(*tallies, strict=True)
    parameters, elements, output_bytes = (total(map(as_number, chain(*column))).known for column in sizes)
    return Sums(sum(nodes), _known_work(flops), _known_work(multiply_adds), parameters, elements, output_bytes)


def _known_work(parts: Sequence[Count | None]) -> Count | None:
    """Nodes that do no arithmetic must not make an unknown total look like 0."""
    known = sum_of(filter(None, parts))
    return None if not known and None in parts else known
