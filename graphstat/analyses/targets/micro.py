"""Will TensorFlow Lite Micro load a .tflite? It prepares every operator of every subgraph, at the stored shapes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from graphstat.analyses.targets.micro_shapes import shapes_agree
from graphstat.errors import shorten
from graphstat.graph import walks
from graphstat.ir.attrs import FunctionRef
from graphstat.ir.dtypes import unpack
from graphstat.ir.graph import Graph, Node, NumberedTensor, Operator, Schedule
from graphstat.ops import micro
from graphstat.ops.remedies import remedy

_OFFLINE_PLAN, _PLAN_HEADER = "OfflineMemoryAllocation", 3  # a version, a subgraph, and the number of offsets
_CALLED = {"IF": ("then_branch", "else_branch"), "WHILE": ("cond", "body"), "CALL_ONCE": ("init",)}
# The types to name, each with that of its weights.
_USUAL = {"float32": "float32", "qint8": "qint8", "qint16": "qint8", "int32": "int32", "bool": "bool"}


class Refusal(NamedTuple):
    code: str
    message: str
    remedy: str | None = None
    function: str | None = None
    node: Node | None = None


def refusals(graph: Graph) -> Iterator[Refusal]:
    for own in _refusals(graph):
        yield own._replace(remedy=remedy("micro", own.code, own.node.op if own.node else "", own.message))


def _refusals(graph: Graph) -> Iterator[Refusal]:
    for schedule in graph.schedules:
        yield from _of_tensors(schedule)
        for operator in schedule.operators:
            found = _of_operator(operator, schedule.tensors)
            yield from (own._replace(function=schedule.function, node=operator.node) for own in found)
    if _is_recursive(graph):
        yield Refusal("cycle", "Its subgraphs call each other without end.")
    if offline_offsets(graph) is None:
        message = f"Its {_OFFLINE_PLAN} metadata is for another number of tensors."
        yield Refusal("malformed-attr", message)
    tensors = (tensor for schedule in graph.schedules for tensor in schedule.tensors)
    if any(tensor.storage == "appended" for tensor in tensors):
        message = "Its weights are stored outside the flatbuffer, where Micro doesn't look. It computes without them."
        yield Refusal("fails-to-run", message)


def loads(graph: Graph) -> bool:
    return all(own.code in ("fails-to-run", "unsure") for own in refusals(graph))


def resolver_methods(graph: Graph) -> dict[str, str]:
    """By op, for those that Micro has."""
    ops = sorted({operator.node.op for schedule in graph.schedules for operator in schedule.operators})
    return {op: kernel.method for op in ops if (kernel := micro.kernel(op))}


def offline_offsets(graph: Graph) -> list[int | None] | None:
    """For each tensor of each subgraph, the place in the arena that a tool has chosen. None if they don't match."""
    count = sum(len(own.tensors) for own in graph.schedules)
    if (plan := graph.metadata.get(_OFFLINE_PLAN)) is None:
        return [None] * count
    content = bytes(cast(list[int], plan.values(4 * (_PLAN_HEADER + count)) or []))
    numbers = cast(list[int], unpack("int32", content)) if len(content) == 4 * (_PLAN_HEADER + count) else []
    if not numbers or numbers[_PLAN_HEADER - 1] != count:
        return None
    return [offset if offset >= 0 else None for offset in numbers[_PLAN_HEADER:]]


def callees(operator: Operator) -> list[str]:
    """The subgraphs that Micro runs for it, in the order in which it plans them."""
    named = (operator.node.attrs.get(attr) for attr in _CALLED.get(operator.node.op, ()))
    return [own.name for own in named if isinstance(own, FunctionRef)]


def _is_recursive(graph: Graph) -> bool:
    numbers = {own.name: number for number, own in enumerate(graph.schedules)}
    operators = ((numbers[own.name], operator) for own in graph.schedules for operator in own.operators)
    calls = [(caller, numbers[callee]) for caller, operator in operators for callee in callees(operator)]
    return bool(calls and walks.cycles(walks.digraph(numbers.values(), calls)))


def _of_tensors(schedule: Schedule) -> Iterator[Refusal]:
    last_first = (tensor.type for tensor in reversed(schedule.tensors))
    examples = {own.dtype.name: own.name for own in last_first if micro.element_size(own.dtype.name) is None}
    for dtype, name in examples.items():
        message = f"Micro has no tensors of {dtype or 'unknown'} type, such as {shorten(name or 'one without a name')}."
        yield Refusal("unsupported-type", message, function=schedule.function)


def _of_operator(operator: Operator, tensors: Sequence[NumberedTensor]) -> Iterator[Refusal]:
    op = operator.node.op
    if (kernel := micro.kernel(op)) is None:
        yield _missing(operator)
        return
    inputs = {place: tensors[number] for place, number in enumerate(operator.inputs) if number >= 0}
    yield from _of_inputs(operator, kernel, inputs)
    for option in kernel.unset:
        if operator.node.attrs.get(option) not in (None, 0, b"NONE"):
            yield Refusal("unsupported-attr", f"Micro's {op} takes no {option}.")
    if kernel.typed and operator.outputs and inputs.keys() >= set(kernel.typed):
        typed = [*(inputs[place] for place in kernel.typed), tensors[operator.outputs[0]]]
        yield from _of_types(op, kernel, typed)
        if kernel.max_rank and any(len(tensor.type.planned_shape or ()) > kernel.max_rank for tensor in typed):
            message = f"Micro's {op} takes at most {kernel.max_rank} dimensions."
            yield Refusal("unsupported-shape", message)
    if not shapes_agree(operator, tensors):
        message = f"Micro resizes nothing, and the stored shapes before and after {op} disagree."
        yield Refusal("unsupported-shape", message)


def _missing(operator: Operator) -> Refusal:
    op = operator.node.op
    if operator.is_builtin:
        return Refusal("unsupported-op", f"Micro has no kernel for {op}.")
    if op.startswith("Flex"):
        return Refusal("unsupported-op", "Micro runs no Select TF ops.")
    return Refusal("unsupported-op", "It is no op of Micro's reference kernels.")


def _of_inputs(operator: Operator, kernel: micro.Kernel, inputs: dict[int, NumberedTensor]) -> Iterator[Refusal]:
    op = operator.node.op
    for place in range(len(operator.inputs)):
        if place not in inputs:
            if place in kernel.required:
                yield Refusal("unsupported-attr", f"Micro's {op} can't do without input {place}.")
        elif place in kernel.left_out:
            yield Refusal("unsupported-attr", f"Micro's {op} lacks the variant that has input {place}.")
        elif place in kernel.constant and inputs[place].storage != "flatbuffer":
            yield Refusal("not-constant", f"Micro's {op} needs a constant as input {place}.")
        elif place in kernel.no_int64 and inputs[place].type.dtype.name == "int64":
            yield Refusal("unsupported-type", f"Micro's {op} takes no int64 as input {place}.")


def _of_types(op: str, kernel: micro.Kernel, typed: Sequence[NumberedTensor]) -> Iterator[Refusal]:
    types = [micro.type_name(tensor.type) for tensor in typed]
    if any(micro.element_size(tensor.type.dtype.name) is None for tensor in typed):
        return  # no kernel gets to see it
    case = f"{op} from {' and '.join(map(_in_words, types[:-1]))} to {_in_words(types[-1])}"
    if not set(types) <= set(micro.tried_types()):
        yield Refusal("unsure", f"Micro may lack {case}.")
    elif not micro.takes(kernel.loads, types):
        yield Refusal("unsupported-type", f"Micro has no {case}.{_other_types(kernel, typed)}")
    elif types[1] in kernel.per_tensor and (scales := typed[1].type.quantization) and scales.blocks:
        message = f"Micro has {case} only with one scale for all its weights."
        yield Refusal("unsupported-type", message)
    elif not micro.takes(kernel.runs, types):
        yield Refusal("fails-to-run", f"Micro loads {case}, and then Invoke() fails.{_other_types(kernel, typed)}")


def _in_words(name: str) -> str:
    """People expect a small integer to have a scale."""
    return name.removeprefix("q") + (" without a scale" if name in ("int4", "int8", "uint8", "int16") else "")


def _other_types(kernel: micro.Kernel, typed: Sequence[NumberedTensor]) -> str:
    narrow = (own for own in typed if own.type.quantization or own.type.dtype.name == "float16")
    if typed[-1].type.dtype.name == "float32" and any(own.storage == "flatbuffer" for own in narrow):
        return " It has no float16 weights and no dynamic range."
    first, result = micro.type_name(typed[0].type), micro.type_name(typed[-1].type)
    taken = [name for name in _USUAL if _runs_on(kernel, name, name if result == first else result)]
    if first in taken or not taken:
        return ""
    return f" It runs on {', '.join(map(_in_words, taken))}."


def _runs_on(kernel: micro.Kernel, first: str, result: str) -> bool:
    inputs = ([first, second][: len(kernel.typed)] for second in (first, _USUAL[first]))
    return any(micro.takes(kernel.runs, [*own, result]) for own in inputs)
