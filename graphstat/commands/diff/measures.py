"""Measures two models in the same way: in one view, at one batch size, and signature by signature."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from graphstat.analyses.cost.execution import NOT_FOLLOWED, UNKNOWN_OP
from graphstat.commands import cost
from graphstat.errors import GraphstatError, shorten
from graphstat.graph.signatures import default_signature, public_signatures, shapes_for
from graphstat.ir.graph import Signature
from graphstat.ir.shape import Dims
from graphstat.ops.families import INPUTS
from graphstat.ops.ops import constant_of
from graphstat.ops.settings import is_setting
from graphstat.program import Program

_ALL_LEVELS = 100


class Value(NamedTuple):
    number: int | None
    caveat: str | None = None
    """Why it is unknown, or only a lower bound."""


@dataclass
class Measured:
    file: Program
    model: Program

    @property
    def has_cost(self) -> bool:
        return self.value("parameters").number is not None

    @cached_property
    def cost(self) -> cost.Cost:
        return cost.answer(self.model, "scope", _ALL_LEVELS)

    @cached_property
    def frozen_weights(self) -> int:
        """The elements of its constants, without single numbers, shapes and axes."""
        tensors = filter(None, (constant_of(weight.node) for weight in self.model.weights))
        return sum(own.size for own in tensors if own.size and own.size > 1 and not is_setting("Const", "value", own))

    @cached_property
    def input_shapes(self) -> dict[str, Dims]:
        """By key, else by name, and before any batch size is assumed."""
        body = self.model.shapes.body_of(self.model.cost_root.function)
        keys = {tensor.name: tensor.key for own in self.model.graph.signatures for tensor in own.inputs}
        numbers = set(self.model.cost_root.numbers).intersection(body.flow.numbers_of(INPUTS))
        shapes = {body.flow.tensor_name((number, 0)): body.shape((number, 0)) for number in sorted(numbers)}
        return {keys.get(name, name): dims for name, dims in shapes.items() if dims}

    def value(self, measure: str) -> Value:
        try:
            return self._value(measure)
        except GraphstatError as error:
            return Value(None, str(error))

    def _value(self, measure: str) -> Value:
        if measure == "nodes":
            return Value(sum(len(part.body_numbers) for part in self.model.selected))
        if measure == "clusters":
            return self._clusters()
        if measure == "parameters":
            return Value(self.cost.variable_parameters, self._unseen_weights())
        if measure == "weights":
            return Value((self.cost.variable_parameters or 0) + self.frozen_weights, self._unseen_weights())
        advice = " ".join(cost.input_advice(self.model, "diff")) or "graphstat cost says what is left out."
        if measure == "flops":
            return Value(self.cost.flops, advice if self.cost.flops_are_lower_bound else None)
        return Value(self.cost.peak_bytes, advice if self.cost.peak_is_lower_bound else None)

    def _clusters(self) -> Value:
        optimized = self.file.in_view("optimized")
        if optimized.fallback_reason:
            return Value(None, optimized.fallback_reason)
        if optimized.graph.container == "mlir" and not optimized.clustering.clusters:
            return Value(None, "It records no clusters, and they can't be predicted for MLIR.")
        return Value(len(optimized.clustering.clusters))

    def _unseen_weights(self) -> str | None:
        if self.cost.parameters_are_lower_bound:
            return "Some variables have no known shape."
        opaque = [row.op for row in self.cost.uncounted if row.reason in (NOT_FOLLOWED, UNKNOWN_OP)]
        if opaque and not (self.cost.variable_parameters or self.frozen_weights):
            return f"It has no weights in variables or constants, so they may be inside {shorten(opaque[0])}."
        return None


class Pair(NamedTuple):
    old: Measured
    new: Measured
    notes: list[str]

    def mismatch(self, measure: str) -> str | None:
        """Why the change in this measure would say nothing of the models."""
        if measure == "clusters":
            sources = [side.file.in_view("optimized").clustering.source for side in (self.old, self.new)]
            if sources[0] != sources[1]:
                return f"The old clusters are {sources[0]} and the new ones {sources[1]}. Add --predict."
        if measure in ("flops", "peak_bytes"):
            olds, news = (_batch_sizes(side) for side in (self.old, self.new))
            if len(olds) == len(news) == 1 and olds != news:
                return f"The batch size went from {olds.pop()} to {news.pop()}. Give both the same with --input."
        return None


def _batch_sizes(side: Measured) -> set[int | None]:
    """The length of a vector is seldom a batch size."""
    return {dims[0] or side.cost.assumed_batch for dims in side.input_shapes.values() if dims and len(dims) > 1}


def measure_alike(old: Program, new: Program) -> Pair:
    """Each Program is of a whole file."""
    old, new = _without_foreign_inputs(old), _without_foreign_inputs(new)
    before, after = (Measured(file, file.in_view("model")) for file in (old, new))
    notes = []
    if before.model.view_name != after.model.view_name:
        before, after = Measured(old, old), Measured(new, new)
        notes.append("One of the files is taken as written, so the totals of both are those of the file view.")
    if not (before.has_cost and after.has_cost):
        return Pair(before, after, notes)
    sizes = _batch_to_take(before, after), _batch_to_take(after, before)
    for side, size in zip((before, after), sizes, strict=True):
        if size is not None:
            notes.append(f"{side.file.graph.file}: its open batch size is taken as {size}, which the other model has.")
    before, after = (
        side if size is None else Measured(side.file, side.model.at_batch(size))
        for side, size in zip((before, after), sizes, strict=True)
    )
    return Pair(before, after, notes)


def _batch_to_take(own: Measured, other: Measured) -> int | None:
    """The one size that the other model has wherever this one's first dimension is open."""
    if own.cost.assumed_batch != 1:
        return None
    ours, theirs = own.input_shapes, other.input_shapes
    by_key = [(ours[key], theirs[key]) for key in ours if key in theirs]
    pairs = by_key or zip(ours.values(), theirs.values(), strict=False)
    sizes = {two[0] or other.cost.assumed_batch for one, two in pairs if one and two and one[0] is None}
    return sizes.pop() if len(sizes) == 1 and sizes != {1} else None


def other_signatures(file: Program) -> list[Signature]:
    """Beside the default one, unless the user has chosen a part of the file."""
    if file.selection.signature or file.selection.function or file.selection.fetch:
        return []
    return [own for own in public_signatures(file.graph) if own.outputs and own != default_signature(file.graph)]


def _without_foreign_inputs(file: Program) -> Program:
    """--input may also name those of the other signatures."""
    signature = default_signature(file.graph) if file.shape_options.inputs and other_signatures(file) else None
    return (signature and for_signature(file, signature.key)) or file


def for_signature(file: Program, key: str) -> Program | None:
    """None if it has no such signature."""
    signature = next((own for own in file.graph.signatures if own.key == key), None)
    if signature is None:
        return None
    inputs = shapes_for(signature, public_signatures(file.graph), file.shape_options.inputs)
    selection, options = replace(file.selection, signature=key), replace(file.shape_options, inputs=inputs)
    return Program(file.graph, selection, options, file.cluster_options)
