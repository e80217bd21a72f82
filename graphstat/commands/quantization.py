"""How a model is quantized, and the scales of its tensors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from graphstat.commands.cost.tallies import Tallies
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.quantization import Quantization
from graphstat.ops.families import CONSTANTS, INPUTS
from graphstat.ops.ops import constant_of
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import Column
from graphstat.reports.values import as_data

Numbers: TypeAlias = float | tuple[float, ...] | None
"""One for the tensor, or one for each channel or block."""


class Quantized:
    """A row about a tensor."""

    __slots__ = ()
    quantization: Quantization | None

    @property
    def scale(self) -> Numbers:
        return self.quantization and _numbers(self.quantization.scales)

    @property
    def zero_point(self) -> Numbers:
        return self.quantization and _numbers(self.quantization.zero_points)


def _numbers(numbers: Sequence[float]) -> Numbers:
    return numbers[0] if len(numbers) == 1 else tuple(numbers)


def _scale_in_words(row: Quantized) -> str | None:
    if row.quantization is None or len(row.quantization.scales) > 1:
        return row.quantization and f"{len(row.quantization.scales):,} scales"
    return f"{row.scale:.4g}, zero at {row.zero_point:g}"


QUANTIZATION_COLUMNS = (
    Column("scale", value=lambda row: as_data(row.scale), readers="programs"),
    Column("zero_point", value=lambda row: as_data(row.zero_point), readers="programs"),
    Column("scale", value=_scale_in_words, readers="people", missing="", optional=True),
)


@dataclass(frozen=True, slots=True)
class Scheme:
    name: str
    """`float`, `float16`, `dynamic range`, `int8`, `int16` or `mixed`."""
    integer_share: float | None
    """Of the FLOPs that are counted."""

    def in_words(self) -> str:
        if self.name in ("float", "float16") or self.integer_share is None:
            return self.name
        return f"{self.name}, with {words.percent(self.integer_share, 1)} of the work in integers"


def scheme_of(model: Program) -> Scheme:
    flops = Counter[str]()
    for (name, function), sums in Tallies(model, model.execution, "node").by_group().items():
        flow = model.flows[function]
        if sums.flops != 0 and name in flow.index and (arithmetic := _arithmetic(flow, flow.index[name])):
            flops[arithmetic] += model.execution.value_of(sums.flops or 0)
    activations = flops.keys() & {"int8", "int16"} or set(_quantized_inputs(model) if not flops else ())
    if activations:
        name = "mixed" if len(flops) > 1 else min(activations)
    else:
        name = _by_weights(model) or ("float16" if "float16" in flops else "float")
    in_integers = flops["int8"] + flops["int16"] + flops["dynamic range"]
    return Scheme(name, in_integers / flops.total() if flops.total() else None)


def _by_weights(model: Program) -> str | None:
    """A table of embeddings counts too, although looking it up is no arithmetic."""
    tensors = [constant_of(own.node) for own in model.weights if not own.is_constant]
    if any(own and own.quantization for own in tensors):
        return "dynamic range"
    return "float16" if any(own and own.dtype == "float16" for own in tensors) else None


def _arithmetic(flow: Dataflow, number: int) -> str | None:
    """What one node computes in. None if that is only sizes, indices or truths."""
    operands = list(flow.data_inputs(number))
    origins = [flow.behind(output, ("Cast", "LiteDensify")) for output in operands]
    is_constant = [flow.nodes[origin[0]].kind in CONSTANTS for origin in origins]
    varying = [flow.stated_type(output) for output, own in zip(operands, is_constant, strict=True) if not own]
    has_floats = any(own and (own.dtype.name or "").startswith(("float", "bfloat", "complex")) for own in varying)
    if not has_floats:
        bits = [own.quantization.bits for own in varying if own and own.quantization]
        return None if not bits else "int16" if min(bits) == 16 else "int8"
    if any(own and own.quantization for own in map(flow.stated_type, operands)):
        return "dynamic range"
    return "float16" if any(own and own.dtype.name == "float16" for own in varying) else "float"


def _quantized_inputs(model: Program) -> Iterator[str]:
    """For a model that computes nothing that graphstat knows."""
    types = (own for node in model.graph.nodes if node.kind in INPUTS for own in node.result_types or ())
    return ("int16" if own.quantization.bits == 16 else "int8" for own in types if own.quantization)
