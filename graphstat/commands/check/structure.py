"""Names, edges and functions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from graphstat.commands.findings import Finding, finding
from graphstat.errors import shorten
from graphstat.formats.containers import container_of
from graphstat.graph.calls import CALLING_OPS
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.lists import is_list
from graphstat.ir.attrs import colocation
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Graph, Signature, TensorRef, function_names
from graphstat.ops.ops import op_spec

# TensorFlow's own dumps have names that start with an underscore.
_NAME = re.compile(r"[A-Za-z0-9._][\w./-]*(?:>[A-Za-z0-9.][\w./-]*)*", re.ASCII)
_GRAPH_DEF_VERSION = 2474
_FROZEN = (
    "Freezing made a constant of a variable that is still assigned. Export in inference mode, or replace AssignSub "
    "with Sub, AssignAdd with Add and RefSwitch with Switch."
)


def names(flow: Dataflow) -> Iterator[Finding]:
    for number, node in enumerate(flow.body):
        if flow.index[node.name] != number:
            yield finding("duplicate-name", flow, number, f"An earlier node is also named {shorten(node.name)}.")
        if (flow.function is None or not node.name) and not _NAME.fullmatch(node.name):
            yield finding("invalid-name", flow, number, f"TensorFlow doesn't allow the name {shorten(node.name)!r}.")


def edges(flow: Dataflow) -> Iterator[Finding]:
    for number, written in flow.missing:
        yield finding("missing-input", flow, number, f"Its input {shorten(written)} names no node.")
    for number, node in enumerate(flow.nodes):
        after_data = node.inputs[len(flow.inputs[number]) :]
        if after_data and not all(written.startswith("^") for written in after_data):
            yield finding("input-order", flow, number, "A control input comes before a data input.")
    for cycle in flow.cycles:
        path = " -> ".join(flow.nodes[number].name for number in [*cycle, cycle[0]])
        yield finding("cycle", flow, cycle[0], f"It depends on itself: {shorten(path, 400)}.")


def inputs(flow: Dataflow) -> Iterator[Finding]:
    ports = [operation.ports for operation in flow.operations]
    declared = flow.function.spec.inputs if flow.function else ()
    lists = {number for number, arg in zip(flow.arguments, declared, strict=True) if is_list(arg)}
    for number, (node, outputs) in enumerate(zip(flow.nodes, flow.inputs, strict=True)):
        wanted = ports[number].inputs.dtypes
        if any(output and output[0] in lists for output in outputs):  # whose lengths only a call decides
            continue
        if wanted is not None and len(wanted) != len(outputs):
            yield finding("input-count", flow, number, f"{node.op} takes {len(wanted)} inputs, not {len(outputs)}.")
            wanted = None
        for slot, output in enumerate(outputs):
            offered = ports[output[0]].outputs.dtypes if output else None
            if output is None or offered is None:
                continue
            if output[1] is None or output[1] >= len(offered):
                written = node.data_inputs[slot]
                message = f"It reads {shorten(written)}, which isn't among that node's {len(offered)} outputs."
                yield finding("missing-port", flow, number, message)
            elif wanted and wanted[slot] is not offered[output[1]] and not accepts(wanted[slot], offered[output[1]]):
                tensor = shorten(flow.tensor_name(output))
                given, needed = spelled(offered[output[1]]), spelled(wanted[slot])
                message = f"Input {slot}, {tensor}, is {given}, but {node.op} takes {needed}."
                needs_variable = wanted[slot].is_ref and wanted[slot].name == offered[output[1]].name
                yield finding("input-dtype", flow, number, message, _FROZEN if needs_variable else None)


def accepts(wanted: DType, offered: DType) -> bool:
    return None in (wanted.name, offered.name) or (wanted.name == offered.name and offered.is_ref >= wanted.is_ref)


def spelled(dtype: DType) -> str:
    return f"a reference to {dtype.name}" if dtype.is_ref else str(dtype.name)


def function_references(flow: Dataflow, numbers: Sequence[int] | None = None) -> Iterator[Finding]:
    missing = flow.per_operation(_missing_functions)
    for number in range(len(flow.nodes)) if numbers is None else numbers:
        for key, name in missing[number]:
            message = f"Its attr {shorten(key)} names the function {shorten(name)}, which the file lacks."
            yield finding("missing-function", flow, number, message)


def callees(flow: Dataflow) -> Iterator[Finding]:
    """A symbol in another op's attr may be a mesh or a global."""
    callers = {kind for kind in flow.kinds if kind in CALLING_OPS or op_spec(kind)}
    return function_references(flow, flow.numbers_of(callers))


def colocations(flow: Dataflow) -> Iterator[Finding]:
    """One finding for each missing node, at the first that names it. In functions, TensorFlow has them too."""
    naming = defaultdict(list)
    for number, node in enumerate(() if flow.function else flow.nodes):
        for group in dict.fromkeys(colocation(node.attrs) or ()):
            other = group.removeprefix(b"loc:@").decode(errors="replace")
            if group.startswith(b"loc:@") and other not in flow.index:
                naming[other].append(number)
    for other, numbers in naming.items():
        message = f"{shorten(flow.nodes[numbers[0]].name)} is to be placed with {shorten(other)}, which isn't there."
        count = f" In all, {len(numbers):,} nodes are." if len(numbers) > 1 else ""
        yield finding("dangling-colocation", flow, numbers[0], message + count)


def _missing_functions(flow: Dataflow, number: int) -> list[tuple[str, str]]:
    named = [(key, name) for key, value in flow.nodes[number].attrs.items() for name in function_names(value)]
    return [(key, name) for key, name in named if name and not key.startswith("_") and not flow.catalog.spec(name)]


def library(graph: Graph) -> Iterator[Finding]:
    for name, count in Counter(function.name for function in graph.functions).items():
        if op_spec(name) and container_of(graph).is_for_tensorflow:
            yield finding("duplicate-function", None, None, f"The function {shorten(name)} has the name of an op.")
        elif count > 1 and any(f != graph.function_by_name[name] for f in graph.functions if f.name == name):
            yield finding("duplicate-function", None, None, f"Different functions are named {shorten(name)}.")
    for name, count in Counter(name for name, _ in dict.fromkeys(graph.gradients)).items():
        if count > 1 and not op_spec(name):  # an op may have several
            yield finding("duplicate-function", None, None, f"{shorten(name)} has {count} different gradients.")


def versions(graph: Graph) -> Iterator[Finding]:
    ours = f"TensorFlow 2.22, whose GraphDef version is {_GRAPH_DEF_VERSION}"
    if graph.min_consumer > _GRAPH_DEF_VERSION:
        yield finding("wrong-version", None, None, f"Its min_consumer of {graph.min_consumer} rules out {ours}.")
    if _GRAPH_DEF_VERSION in graph.bad_consumers:
        yield finding("wrong-version", None, None, f"Its bad_consumers rule out {ours}.")
    if (graph.producer or 0) < 0:
        yield finding("wrong-version", None, None, f"Its producer is {graph.producer}, and the first version is 0.")


def dangling_tensors(graph: Graph, signatures: Sequence[Signature] | None = None) -> Iterator[Finding]:
    signatures = graph.signatures if signatures is None else signatures
    known = {node.name for node in graph.nodes} if signatures else set()
    for signature in signatures:
        for tensor in signature.inputs + signature.outputs:
            if TensorRef.parse(tensor.name).node not in known:
                message = f"Signature {shorten(signature.key)} names {shorten(tensor.name)}, which isn't there."
                yield finding("dangling-signature", None, None, message)
