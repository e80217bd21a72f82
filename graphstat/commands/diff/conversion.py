"""Compares a model with its conversion to a format with other ops. Only its inputs, outputs and totals carry over."""

from collections.abc import Iterator, Sequence

from graphstat.commands import summary
from graphstat.commands.diff.bodies import Change
from graphstat.commands.diff.graphs import Diff
from graphstat.commands.diff.measures import Pair
from graphstat.commands.summary import Summary, Terminal
from graphstat.diagnostics import diagnostic
from graphstat.formats.containers import container_of
from graphstat.ir.dtypes import DType
from graphstat.ir.shape import Shape
from graphstat.program import Program


def is_across_conversion(old: Program, new: Program) -> bool:
    before, after = container_of(old.graph), container_of(new.graph)
    return before != after and (before.is_converted or after.is_converted)


def measures(pair: Pair) -> tuple[str, ...]:
    """A frozen graph has its parameters in constants."""
    is_frozen = any(
        side.has_cost and side.frozen_weights and not side.cost.variable_parameters for side in (pair.old, pair.new)
    )
    return "weights" if is_frozen else "parameters", "multiply_adds", "bytes"


def compare_terminals(old: Program, new: Program) -> Diff:
    """With no totals yet."""
    before, after = summary.answer(old), summary.answer(new)
    changed = [
        *_changes("input", _of_the_model(before, before.inputs), _of_the_model(after, after.inputs)),
        *_changes("output", _of_the_model(before, before.outputs), _of_the_model(after, after.outputs)),
    ]
    note = diagnostic("across-conversion", container_of(old.graph).title, container_of(new.graph).title)
    return Diff((), (), (), (), (), tuple(changed), (note,), is_across_conversion=True)


def _of_the_model(file: Summary, terminals: Sequence[Terminal]) -> dict[str, Terminal]:
    """By key, else by name."""
    signature = (file.model and file.model.signature) or next((own.signature for own in terminals), None)
    return {(own.key or own.name).removesuffix(":0"): own for own in terminals if own.signature == signature}


def _changes(side: str, olds: dict[str, Terminal], news: dict[str, Terminal]) -> Iterator[Change]:
    """A converter that keeps none of the keys keeps the order."""
    if olds.keys().isdisjoint(news) and len(olds) == len(news):
        olds = dict(zip(news, olds.values(), strict=True))
    for key in olds | news:
        if key not in olds or key not in news:
            yield Change(key, None, side, key in olds, key in news)
            continue
        before, after = olds[key], news[key]
        if before.dtype != after.dtype:
            yield Change(key, None, f"{side}:dtype", DType(before.dtype), DType(after.dtype))
        if before.shape != after.shape and None not in (before.shape, after.shape):
            yield Change(key, None, f"{side}:shape", Shape(before.shape), Shape(after.shape))
