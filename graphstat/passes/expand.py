"""Inlines calls and lowers control flow as TensorFlow's runtime does, with the nodes that it adds to keep the order.

Those nodes matter here: a NoOp counts towards a cluster's size, and its edges join what nothing else would.
"""

from collections.abc import Collection

from graphstat.graph.calls import Call, Dataflows, calls, is_plain_call, runs_functions
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor, Redirect, in_order
from graphstat.graph.roles import has_side_effect
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Node
from graphstat.ops.families import ENTERS, PLACEHOLDERS, V1_CONTROL_FLOW, WHILES
from graphstat.passes.inline import ambiguous_names, copy_body, fits, replace_call, require_inlinable
from graphstat.passes.lower import lower_conditional, lower_loop

_COMPILED_WHOLE = ("_XlaMustCompile", "_tpu_replicate", "_xla_compile_id")
_STAYS_A_CALL = (*_COMPILED_WHOLE, "_noinline", "api_implements")
_HARMLESS_TO_SKIP = ("Random", "TruncatedNormal", "Multinomial")


def expand(flows: Dataflows, flow: Dataflow, keep: Collection[str]) -> Dataflow:
    """A node in `keep` keeps its name."""
    if not any(runs_functions(flow.graph, node) for node in flow.nodes):
        return flow
    require_inlinable(flows, flow)
    flow = in_order(flow)
    editor, ambiguous = Editor(flow), ambiguous_names(flows, flow)
    waited_for = {source for controls in flow.controls for source in controls}
    has_frames = not flow.ops.isdisjoint(V1_CONTROL_FLOW)
    for number, node in enumerate(editor.nodes):  # which grow, so that nested calls come too
        called = calls(flow.graph, node) if runs_functions(flow.graph, node) else []
        if not called or not all(fits(flows, call, editor.inputs[number]) for call in called):
            continue
        is_call = is_plain_call(flow.graph, node)
        is_waited_for = number in waited_for or node.name in keep
        if not (_is_inlined(flows, node, called[0], is_waited_for) if is_call else _is_lowered(node)):
            continue
        editor.update(number)
        _wait_for_inputs(editor, number)
        first_new = len(editor.nodes)
        if is_call:
            redirect = _inline(editor, number, flows.called(called[0]), has_frames, ambiguous)
        elif node.op in WHILES:
            redirect = lower_loop(editor, number, *called)
        else:
            redirect = lower_conditional(editor, number, called)
        waited_for.update(source for controls in editor.controls[first_new:] for source in controls)
        waited_for.update(range(first_new, len(editor.nodes)) if not is_call else ())
        replace_call(editor, number, redirect, keep, "inlined" if is_call else "lowered")
    return editor.finish()


def _is_lowered(node: Node) -> bool:
    is_marked = node.attrs.get("_lower_using_switch_merge") is True
    return is_marked and not any(node.attrs.get(key) for key in _COMPILED_WHOLE)


def _is_inlined(flows: Dataflows, node: Node, call: Call, is_waited_for: bool) -> bool:
    """Side effects must still happen afterwards, which they would not if nothing waited for the call."""
    if any(holder.attrs.get(key) for holder in (node, call.function) for key in _STAYS_A_CALL):
        return False
    body = flows.called(call)
    effects = (number for number in range(len(body.body)) if has_side_effect(body, number))
    return is_waited_for or all(body.nodes[number].op.startswith(_HARMLESS_TO_SKIP) for number in effects)


def _wait_for_inputs(editor: Editor, number: int) -> None:
    """A body may otherwise start before all its inputs are there. That would be wrong in two cases."""
    inputs = [output for output in editor.inputs[number] if output]
    sources = [editor.nodes[source] for source, _ in inputs]
    takes_resource = any(editor.dtype(output).name == "resource" for output in inputs)
    takes_loop_constant = any(node.op in ENTERS and node.attrs.get("is_constant") for node in sources)
    if takes_loop_constant or (takes_resource and not editor.controls[number]):
        waits = [source for (source, _), node in zip(inputs, sources, strict=True) if node.op not in PLACEHOLDERS]
        editor.set_controls(number, [*editor.controls[number], *waits])


def _inline(editor: Editor, number: int, body: Dataflow, has_frames: bool, ambiguous: set[str]) -> Redirect:
    arguments, waits = editor.inputs[number], editor.controls[number]
    if has_frames and arguments and not waits:  # the body's constants must run in the call's loop or branch
        waits = [editor.add_beside(number, "input", "Identity", arguments[:1], T=editor.dtype(arguments[0]))]
    start = [editor.add_beside(number, "start", "NoOp", (), waits)] if waits else []

    def after_start(slot: int, value: Output | None) -> Output:
        dtype = DType(editor.dtype(value).name)
        return editor.add_beside(number, f"input_{slot}", "Identity", [value], start, T=dtype), 0

    arguments = [after_start(slot, value) if start else value for slot, value in enumerate(arguments)]
    starts = [n for n, node in enumerate(body.body) if not body.predecessors[n] or is_plain_call(body.graph, node)]
    outputs, effects = copy_body(editor, number, body, arguments, dict.fromkeys(starts, start), ambiguous)
    if editor.nodes[number].op in body.graph.function_by_name:  # an old call by name is done when its results are
        effects = [output[0] for output in outputs if output]
    return Redirect(outputs, [editor.add_beside(number, "done", "NoOp", (), effects or start)])
