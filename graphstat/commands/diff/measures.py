"""Measures two models in the same way: in one view, at the same sizes, and signature by signature."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from graphstat.analyses.cost.execution import NO_FORMULA, NOT_FOLLOWED, UNKNOWN_OP
from graphstat.analyses.cost.parameters import total
from graphstat.commands import sizes
from graphstat.commands.cost.answer import Cost, at_one_point, memory_formulas
from graphstat.commands.cost.tallies import Tallies
from graphstat.commands.views import in_view
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.formats.containers import container_of
from graphstat.graph.signatures import default_signature, public_signatures, shapes_for
from graphstat.ir.graph import Signature
from graphstat.ir.polynomial import BATCH, Count, degree
from graphstat.ops.families import INPUTS
from graphstat.ops.ops import constant_of
from graphstat.ops.settings import is_setting
from graphstat.program import Program

_ALL_LEVELS = 100
_GROWING = ("FLOPs", "peak bytes")


class _Axis(NamedTuple):
    formula: int | str | None
    value: int | None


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
    def cost(self) -> Cost:
        return at_one_point(self.model, "scope", _ALL_LEVELS)

    @cached_property
    def frozen_weights(self) -> int:
        """The elements of its constants, without single numbers, shapes and axes."""
        tensors = filter(None, (constant_of(weight.node) for weight in self.model.weights if weight.is_constant))
        return sum(own.size for own in tensors if own.size and own.size > 1 and not is_setting("Const", "value", own))

    @cached_property
    def axes(self) -> "dict[str, tuple[_Axis, ...]]":
        """Of each input, by its key, else by its name."""
        model = self.model
        body, named = model.execution.root, model.cost_sizes.inference.body_of(model.cost_root.function)
        keys = {tensor.name: tensor.key for own in model.graph.signatures for tensor in own.inputs}
        axes = {}
        for number in sorted(set(model.cost_root.numbers).intersection(body.flow.numbers_of(INPUTS))):
            name, pairs = body.flow.tensor_name((number, 0)), (named.dims((number, 0)), body.shape((number, 0)))
            if pairs[0] and pairs[1]:
                axes[keys.get(name, name)] = tuple(map(_Axis, pairs[0], pairs[1]))
        return axes

    @property
    def formulas(self) -> tuple[Count | None, Count | None]:
        """Of the FLOPs and of the peak, where they are whole."""
        model = self.model
        flops = Tallies(model, model.named_execution, "op").flops if self.cost.flops_formula else None
        return flops, memory_formulas(model)[0]

    def value(self, measure: str) -> Value:
        try:
            return self._value(measure)
        except GraphstatError as error:
            return Value(None, str(error))

    def _value(self, measure: str) -> Value:
        if measure == "nodes":
            return Value(sum(len(part.operators) for part in self.model.selected))
        if measure == "clusters":
            return self._clusters()
        if measure == "parameters":
            return Value(self.cost.variable_parameters, self._unseen_weights())
        if measure == "bytes":
            nbytes = total(weight.nbytes for weight in self.model.weights)
            return Value(nbytes.known, "Some weights have no known size." if nbytes.unknown else self._unseen_weights())
        if measure == "weights":
            return Value((self.cost.variable_parameters or 0) + self.frozen_weights, self._unseen_weights())
        causes = (own for own in self.cost.diagnostics if own.code in ("unranked-input", "open-turns", "contradiction"))
        advice = next((own.in_words() for own in causes), "See graphstat cost.")
        if measure == "flops":
            advice = self._uncounted_ops() or advice
            return Value(self.cost.flops, advice if self.cost.flops_are_lower_bound else None)
        if measure == "multiply_adds":
            return Value(self.cost.multiply_adds, advice if self.cost.multiply_adds_are_lower_bound else None)
        return Value(self.cost.peak_bytes, advice if self.cost.peak_is_lower_bound else None)

    def _uncounted_ops(self) -> str | None:
        """If those are all that is missing, and none of them multiplies matrices."""
        uncounted = self.cost.uncounted
        if self.cost.multiply_adds_are_lower_bound or {own.reason for own in uncounted} != {NO_FORMULA}:
            return None
        ops = shorten(", ".join(own.op for own in uncounted))
        return f"There is no formula for {ops}. Limit multiply_adds instead."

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
            for key, axis, old, new in _paired_axes(self.old, self.new):
                if old.value != new.value and (isinstance(old.formula, str) or isinstance(new.formula, str)):
                    return diagnostic("other-size", axis, key, old.value, new.value)
        return None

    def faster_growth(self) -> Iterator[Diagnostic]:
        """In a size that both models leave open."""
        names = {(old.formula, new.formula) for *_, old, new in _paired_axes(self.old, self.new)}
        for measure, before, after in zip(_GROWING, self.old.formulas, self.new.formulas, strict=True):
            for old, new in sorted((old, new) for old, new in names if isinstance(old, str) and isinstance(new, str)):
                if before is not None and after is not None and old.isidentifier():
                    degrees = degree(after, new), degree(before, old)
                    yield from [diagnostic("grows-faster", measure, new, *degrees)] if degrees[0] > degrees[1] else ()


def _batch_sizes(side: Measured) -> set[int | None]:
    """The length of a vector is seldom a batch size."""
    return {axes[0].value for axes in side.axes.values() if len(axes) > 1}


def _paired_axes(own: Measured, other: Measured) -> Iterator[tuple[str, int, _Axis, _Axis]]:
    """Of the inputs with the same key, else in their order."""
    by_key = [(key, key) for key in own.axes if key in other.axes]
    for key, other_key in by_key or zip(own.axes, other.axes, strict=False):
        ours, theirs = own.axes[key], other.axes[other_key]
        pairs = zip(ours, theirs if len(ours) == len(theirs) else theirs[:1], strict=False)
        yield from ((key, axis, *pair) for axis, pair in enumerate(pairs))


def measure_alike(old: Program, new: Program) -> Pair:
    """Each Program is of a whole file."""
    old, new = _without_foreign_inputs(old), _without_foreign_inputs(new)
    models, diagnostics = [in_view(file, "model") for file in (old, new)], []
    if models[0].view_name != models[1].view_name:
        models = [old, new]
        diagnostics.append(diagnostic("both-as-written"))
    sides = [Measured(file, _without_foreign_sizes(model)) for file, model in zip((old, new), models, strict=True)]
    for own, other in ((1, 0), (0, 1)) if all(side.has_cost for side in sides) else ():
        if taken := _values_to_take(sides[own], sides[other]):
            file, model = sides[own].file, sides[own].model
            diagnostics.append(diagnostic("sizes-taken", sizes.in_words(taken))._replace(file=file.graph.file))
            sides[own] = Measured(file, model.at_sizes({**model.shape_options.values, **taken}))
    return Pair(sides[0], sides[1], diagnostics)


def _without_foreign_sizes(model: Program) -> Program:
    """A size may have its name in only one of the models."""
    given = model.shape_options.values
    if given.keys() <= {BATCH}:
        return model
    names = {BATCH, *sizes.known_names(model.cost_sizes), *model.execution.open_loops}
    return model.at_sizes({name: value for name, value in given.items() if name in names})


def _values_to_take(own: Measured, other: Measured) -> dict[str, int]:
    """For each assumed size, the one value that the other model has in its place, if this one allows that."""
    theirs = defaultdict(set)
    for *_, ours, axis in _paired_axes(own, other):
        theirs[ours.formula].add(axis.value)
    assumed = {size.name: size.value for size in own.cost.sizes if size.source == "assumed"}
    single = {name: next(iter(theirs[name])) for name in assumed if len(theirs[name]) == 1}
    taken = {name: value for name, value in single.items() if value is not None and value != assumed[name]}
    model = own.model.cost_sizes
    values = model.assumed({**own.model.shape_options.values, **taken})
    return {} if taken and sizes.new_contradiction(model, values, keeps_names=False) else taken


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
