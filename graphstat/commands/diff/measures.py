"""Measures two models in the same way: in one view, at one batch size, and signature by signature."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from graphstat.analyses.cost.execution import NOT_FOLLOWED, UNKNOWN_OP
from graphstat.commands import cost
from graphstat.commands.views import in_view
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.formats.containers import container_of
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
        advice = next((own.in_words() for own in cost.input_advice(self.model, "diff")), "See graphstat cost.")
        if measure == "flops":
            return Value(self.cost.flops, advice if self.cost.flops_are_lower_bound else None)
        if measure == "multiply_adds":
            return Value(self.cost.multiply_adds, advice if self.cost.multiply_adds_are_lower_bound else None)
        return Value(self.cost.peak_bytes, advice if self.cost.peak_is_lower_bound else None)

    def _clusters(self) -> Value:
        optimized = in_view(self.file, "optimized")
        if lacking := [own for own in optimized.diagnostics if own.code == "no-view"]:
            return Value(None, lacking[0].in_words())
        if not container_of(optimized.graph).holds_graph_def and not optimized.clustering.clusters:
            return Value(None, "It records no clusters, and they can't be predicted.")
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
    diagnostics: list[Diagnostic]

    def mismatch(self, measure: str) -> Diagnostic | None:
        """Why the change in this measure would say nothing of the models."""
        if measure == "clusters":
            sources = [in_view(side.file, "optimized").clustering.source for side in (self.old, self.new)]
            if sources[0] != sources[1]:
                return diagnostic("other-clusters", *sources)
        if measure in ("flops", "multiply_adds", "peak_bytes"):
            olds, news = (_batch_sizes(side) for side in (self.old, self.new))
            if len(olds) == len(news) == 1 and olds != news:
                return diagnostic("other-batch", *olds, *news)
        return None


def _batch_sizes(side: Measured) -> set[int | None]:
    """The length of a vector is seldom a batch size."""
    return {dims[0] or side.cost.assumed_batch for dims in side.input_shapes.values() if dims and len(dims) > 1}


def measure_alike(old: Program, new: Program) -> Pair:
    """Each Program is of a whole file."""
    old, new = _without_foreign_inputs(old), _without_foreign_inputs(new)
    before, after = (Measured(file, in_view(file, "model")) for file in (old, new))
    diagnostics = []
    if before.model.view_name != after.model.view_name:
        before, after = Measured(old, old), Measured(new, new)
        diagnostics.append(diagnostic("both-as-written"))
    if not (before.has_cost and after.has_cost):
        return Pair(before, after, diagnostics)
    sides = []
    for own, other in ((before, after), (after, before)):
        if (size := _batch_to_take(own, other)) is not None:
            diagnostics.append(diagnostic("batch-taken", size)._replace(file=own.file.graph.file))
        options = replace(own.model.shape_options, batch=size)
        sides.append(own if size is None else Measured(own.file, replace(own.model, shape_options=options)))
    return Pair(sides[0], sides[1], diagnostics)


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
    return replace(file, selection=selection, shape_options=options)
