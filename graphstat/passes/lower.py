"""Turns an If, a Case or a While into Switch and Merge nodes around calls of its functions."""

from collections.abc import Sequence

from graphstat.graph.calls import Call
from graphstat.graph.dataflow import Output
from graphstat.graph.edit import Editor, Redirect
from graphstat.ir.attrs import Attrs, FunctionRef
from graphstat.ir.dtypes import DType
from graphstat.ops.families import IFS
from graphstat.ops.ops import attr

_BOOL, _INT32 = DType("bool"), DType("int32")


def lower_conditional(editor: Editor, number: int, branches: Sequence[Call]) -> Redirect:
    """Each input goes through a Switch, so that only one branch's are alive, and a Merge takes that one's results."""
    (selector, *inputs), waits = editor.inputs[number], editor.controls[number]
    is_if = editor.nodes[number].op in IFS
    if is_if:
        selector, branches = _as_bool(editor, number, selector), branches[::-1]  # a Switch's first output is for false

    def switch(suffix: str, value: Output | None) -> int:
        op, attrs = ("Switch", {}) if is_if else ("_SwitchN", {"num_outs": len(branches)})
        return editor.add_beside(number, suffix, op, [value, selector], waits, T=editor.dtype(value), **attrs)

    def merge(suffix: str, sources: Sequence[int], port: int, controls: Sequence[int] = ()) -> int:
        values = [(source, port) for source in sources]
        return editor.add_beside(number, suffix, "Merge", values, controls, T=editor.dtype(values[0]), N=len(values))

    choice = switch("switch", selector)
    switches = [switch(f"switch_{slot}", value) for slot, value in enumerate(inputs)]
    pivots, called = [], []
    for port, branch in enumerate(branches):
        label = ("else", "then")[port] if is_if else f"branch_{port}"
        pivot = editor.add_beside(number, f"{label}_pivot", "Identity", [(choice, port)], T=editor.dtype(selector))
        pivots.append(pivot)
        called.append(_call(editor, number, label, branch, [(each, port) for each in switches], [pivot]))
    results = [merge(f"merge_{port}", called, port) for port in range(len(branches[0].function.spec.outputs))]
    return Redirect([(result, 0) for result in results], [merge("done", pivots, 0, called)])


def _as_bool(editor: Editor, number: int, value: Output | None) -> Output | None:
    if editor.dtype(value) == _BOOL:
        return value
    return editor.add_beside(number, "to_bool", "ToBool", [value], T=editor.dtype(value)), 0


def lower_loop(editor: Editor, number: int, condition: Call, body: Call) -> Redirect:
    """Each loop variable goes round from a Merge through a Switch and the body. A resource enters once, and stays."""
    node, inputs = editor.nodes[number], editor.inputs[number]
    dtypes = [DType(editor.dtype(value).name) for value in inputs]
    variables = [slot for slot, dtype in enumerate(dtypes) if dtype.name != "resource"] or range(len(inputs))

    def add(suffix: str, op: str, slot: int, *values: Output | None, controls: Sequence[int] = ()) -> int:
        attrs = {"N": 2} if op == "Merge" else {}
        return editor.add_beside(number, f"{suffix}_{slot}", op, values, controls, T=dtypes[slot], **attrs)

    waits = [editor.add_beside(number, "start", "NoOp", (), editor.controls[number])] if editor.controls[number] else []
    enters = []
    for slot, value in enumerate(inputs):
        frame = {"frame_name": node.name.encode(), "parallel_iterations": attr(node, "parallel_iterations")}
        attrs = {"T": dtypes[slot], "is_constant": slot not in variables, **frame}
        enters.append(editor.add_beside(number, f"enter_{slot}", "Enter", [value], waits, **attrs))
    merges = {slot: add("merge", "Merge", slot, (enters[slot], 0), None) for slot in variables}
    state = [(merges.get(slot, enter), 0) for slot, enter in enumerate(enters)]
    tested = _call(editor, number, "condition", condition, state, [merges[variables[0]]])
    goes_on = editor.add_beside(number, "goes_on", "LoopCond", [_as_bool(editor, number, (tested, 0))])
    switches = {slot: add("switch", "Switch", slot, (merges[slot], 0), (goes_on, 0)) for slot in variables}
    pivot = add("pivot", "Identity", variables[0], (switches[variables[0]], 1))
    state = [(switches[slot], 1) if slot in switches else (enter, 0) for slot, enter in enumerate(enters)]
    turn = _call(editor, number, "body", body, state, [pivot])
    for slot in variables:
        editor.set_input(merges[slot], 1, (add("next", "NextIteration", slot, (turn, slot), controls=[turn]), 0))
    exits = {slot: add("exit", "Exit", slot, (switches[slot], 0)) for slot in variables}
    results = [(exits[slot], 0) if slot in exits else value for slot, value in enumerate(inputs)]
    return Redirect(results, [editor.add_beside(number, "done", "NoOp", (), list(exits.values()))])


def _call(editor: Editor, number: int, suffix: str, call: Call, inputs: Sequence[Output], waits: Sequence[int]) -> int:
    spec = call.function.spec
    takes, gives = (tuple(arg.dtype or DType(None) for arg in args) for args in (spec.inputs, spec.outputs))
    attrs: Attrs = {"f": FunctionRef(spec.name, call.attrs), "Tin": takes, "Tout": gives}
    return editor.add_beside(number, suffix, "StatefulPartitionedCall", inputs, waits, **attrs)
