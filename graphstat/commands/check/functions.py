"""A function's body against its signature, and a call against the function."""

from collections import Counter
from collections.abc import Iterator

from graphstat.commands.check.structure import accepts, spelled
from graphstat.commands.findings import Finding, finding
from graphstat.errors import shorten
from graphstat.formats.containers import container_of
from graphstat.graph.calls import Dataflows, calls
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import TensorRef
from graphstat.ops.families import CASES, IFS, PARTITIONED_CALLS, WHILES


def returns(flow: Dataflow) -> Iterator[Finding]:
    if flow.function is None:
        return
    for arg, output in zip(flow.function.spec.outputs, flow.returns, strict=True):
        name, written = shorten(arg.name), flow.function.returns.get(arg.name, "nothing")
        is_unplaced = output and output[1] is None and flow.operations[output[0]].ports.outputs.dtypes is not None
        if output is None or is_unplaced or _lacks_output_name(flow, written, output):
            yield finding("missing-return", flow, None, f"Its output {name} is {shorten(written)}, which isn't there.")
        elif arg.dtype and not accepts(arg.dtype, found := flow.output_dtype(output)):
            declared = spelled(arg.dtype)
            message = f"Its output {name} is declared as {declared}, and {shorten(written)} is {spelled(found)}."
            yield finding("function-signature", flow, None, message)
    for name in flow.function.control_returns:
        if name not in flow.index:
            yield finding("missing-return", flow, None, f"It must run {shorten(name)}, which isn't there.")
    for name, count in Counter(arg.name for arg in flow.function.spec.inputs).items():
        if count > 1:
            yield finding("function-signature", flow, None, f"It has {count} arguments named {shorten(name)}.")


def input_names(flow: Dataflow) -> Iterator[Finding]:
    for number, node in enumerate(flow.body if flow.function else ()):
        for written, output in zip(node.data_inputs, flow.inputs[number], strict=True):
            if output and _lacks_output_name(flow, written, output):
                spec = flow.operations[output[0]].spec
                key = spec.outputs[0].name if spec and spec.outputs else "output"
                example = f"{flow.nodes[output[0]].name}:{key}:0"
                message = f"Its input {shorten(written)} is no argument. A node's output is written {shorten(example)}."
                yield finding("missing-input", flow, number, message)


def _lacks_output_name(flow: Dataflow, written: str, output: Output) -> bool:
    """In a function, a name alone can only be an argument's."""
    name, _, output_name = TensorRef.parse(written)
    is_bare = output_name is None and name in flow.index and output[0] not in flow.arguments
    return is_bare and container_of(flow.graph).is_for_tensorflow


def call_signatures(flows: Dataflows, flow: Dataflow) -> Iterator[Finding]:
    for number in flow.numbers_of(PARTITIONED_CALLS | IFS | CASES | WHILES):
        node, ports = flow.nodes[number], flow.operations[number].ports
        for call in calls(flow.graph, node):
            function = flows.called(call).function or call.function
            takes = ports.inputs.dtypes and ports.inputs.dtypes[call.first_input :]
            is_condition = node.kind in WHILES and call.position == 0
            gives = (DType(None),) if is_condition else ports.outputs.dtypes
            sides = ("argument", takes, function.spec.inputs), ("result", gives, function.spec.outputs)
            for kind, own, args in sides:
                declared = [arg.dtype or DType(None) for arg in args]
                if own is not None and (problem := _mismatch(kind, own, declared)):
                    message = f"It doesn't fit {shorten(function.name)}: {problem}."
                    yield finding("call-signature", flow, number, message)


def _mismatch(kind: str, own: tuple[DType, ...], declared: list[DType]) -> str | None:
    if len(own) != len(declared):
        return f"the number of {kind}s is {len(own)} here, and {len(declared)} there"
    for position, (here, there) in enumerate(zip(own, declared, strict=True)):
        if not accepts(there, here):
            return f"{kind} {position} is {spelled(here)} here, and {spelled(there)} there"
    return None
