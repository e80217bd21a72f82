"""The figures of `cost --by node` for each row, and their formulas, which the script evaluates at other sizes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any

from graphstat.commands.cost.answer import Cost, gives_figure, memory_formulas
from graphstat.commands.cost.tallies import Group, Tallies
from graphstat.commands.sizes import NamedSize
from graphstat.commands.summary.variables import optimizer_state
from graphstat.ir.polynomial import BATCH, Count, Factor, TooComplex, terms_of
from graphstat.ops.families import VARIABLES
from graphstat.ops.rows import find_row
from graphstat.pictures.page.pool import Pool
from graphstat.pictures.page.rows import Rows
from graphstat.render.cells import printable
from graphstat.reports import words

_FIELDS = {"flops": "flops", "parameters": "parameters", "constants": "constant_elements", "memory": "output_bytes"}


def amounts_data(rows: Rows) -> dict[str, list[int | None]]:
    program = rows.program
    amounts: dict[str, list[int | None]] = {key: [0] * len(rows.nodes) for key in (*_FIELDS, "optimizer", "nodes")}
    for uncounted, key in _beyond_the_signature(rows):
        amounts[key][uncounted] = None
    state = optimizer_state(program)
    for (name, function), cost in Tallies(program, program.execution, "node").by_group().items():
        if (row := rows.named(function, name or "")) is not None:
            for key, field in _FIELDS.items():
                amounts[key][row] = getattr(cost, field)
            amounts["optimizer"][row] = cost.parameters if name in state and not function else 0
    for row, (flow, number) in enumerate(rows.nodes[: rows.in_model]):  # in HLO, an argument counts as a node
        amounts["nodes"][row] = int(number not in flow.arguments or flow.nodes[number].op != "_Arg")
    return amounts


def _beyond_the_signature(rows: Rows) -> Iterator[tuple[int, str]]:
    """The file view draws every node, and its cost is still that of a signature. The rest isn't counted."""
    needed = None if rows.program.view else rows.program.cost_signature
    for row, (flow, number) in enumerate(rows.nodes[: rows.in_model] if needed else ()):
        kind = flow.nodes[number].kind
        if needed and (flow.name not in needed.functions if flow.function else number not in needed.nodes):
            if find_row(kind).flops_formula:
                yield row, "flops"
            if kind in VARIABLES:
                yield row, "parameters"


class Formulas:
    """A formula is a tree of numbers and names, so the script runs no text."""

    def __init__(self, rows: Rows, costs: Cost, amounts: Mapping[str, list[int | None]]) -> None:
        self._rows, self._costs, self._amounts = rows, costs, amounts
        self._pool = Pool[Count]()
        self._gives_figure = cache(partial(gives_figure, rows.program))
        self._of_rows: dict[str, dict[int, int | None]] | None = None
        self.totals: dict[str, int] = {}
        """By the field of a Cost."""
        if costs.sizes:
            with suppress(TooComplex):  # of which the cost has a note
                self._find()

    def _find(self) -> None:
        program = self._rows.program
        tallies = Tallies(program, program.named_execution, "node")
        flops = {group: sums.flops for group, sums in tallies.by_group().items()}
        has_memory = (
            self._costs.peak_bytes_formula or self._costs.total_bytes_formula
        )  # else it would fail again, slowly
        peak, total = memory_formulas(program) if has_memory else (None, None)
        totals = {"flops": tallies.flops, "multiply_adds": tallies.multiply_adds}
        totals |= {"peak_bytes": peak, "total_bytes": total}
        self._of_rows = {
            "flops": self._varying("flops", flops),
            "memory": self._varying("memory", tallies.output_bytes_by_group()),
        }
        stated = {key: own for key, own in totals.items() if getattr(self._costs, f"{key}_formula")}
        self.totals = {key: self._pool[own] for key, own in stated.items() if own is not None}

    def _varying(self, amount: str, formulas: Mapping[Group, Count | None]) -> dict[int, int | None]:
        """None where only numbers can follow the figure, so that it is unknown at other sizes."""
        by_row = {self._rows.named(function, name or ""): own for (name, function), own in formulas.items()}
        varying: dict[int, int | None] = {}
        for row, figure in enumerate(self._amounts[amount]):
            formula = by_row.get(row, 0)
            if figure is not None and formula != figure:
                is_right = formula is not None and self._gives_figure(formula, figure)
                varying[row] = self._pool[formula] if formula is not None and is_right else None
        return varying

    @property
    def data(self) -> dict[str, Any]:
        sizes, requirements = self._costs.sizes, self._rows.program.cost_sizes.requirements
        names = {size.name for size in sizes}
        known = [own for own in requirements if own.names <= names]
        return {
            "list": [
                {"name": own.name, "value": own.value, "source": own.source, "of": _meaning(own)} for own in sizes
            ],
            "requirements": [(self._pool[own.size], self._pool[own.other], own.is_bound) for own in known],
            "flops": words.formula(self._costs.flops_formula or "") if names - {BATCH} else "",
            "ofRows": self._of_rows,
            "formulas": list(map(_tree, self._pool)),
        }


def _meaning(size: NamedSize) -> str:
    key, _, axis = size.dimensions[0].rpartition(":")
    meanings = {"input": f"axis {axis} of {key}", "data": "set by the data", "turns": "a loop's trip count"}
    return printable(meanings[size.depends_on])


def _tree(count: Count) -> list[list[Any]]:
    """A coefficient is text, as JSON's numbers lose the last digits of a large one."""
    return [[str(coefficient), *map(_factor, monomial)] for monomial, coefficient in terms_of(count).items()]


def _factor(factor: Factor) -> Any:
    return [factor.function, *map(_tree, factor.arguments)] if factor.function else factor.text
