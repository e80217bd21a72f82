"""Puts a function's body in the place of its call."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import replace

from graphstat.errors import TooLarge, shorten
from graphstat.graph import walks
from graphstat.graph.calls import Call, Dataflows, calls, is_plain_call
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor, Redirect, origin_of
from graphstat.ir.attrs import text
from graphstat.ir.graph import IN_CALLER, CommonForm, Function, Graph, Node, Rewrite
from graphstat.ops.families import V1_CONTROL_FLOW

MAX_INLINED_NODES = 1_000_000
# Calls multiply if inlining them would make more nodes than this, and that many times as many as there are.
_MANY_NODES, _MANY_TIMES = 50_000, 10


def inline_calls(flows: Dataflows, flow: Dataflow, keep: Collection[str] = (), shared: Container[str] = ()) -> Dataflow:
    """Every plain call but those of the `shared` functions, with no more new nodes than it takes to keep the meaning.

    A call in `keep` keeps its name.
    """
    if not any(_is_inlined(flow.graph, node, shared) for node in flow.body):
        return flow
    require_inlinable(flows, flow, lambda node: _is_inlined(flow.graph, node, shared))
    editor, ambiguous, keep = Editor(flow), ambiguous_names(flows, flow), frozenset(keep)
    has_frames = not flow.kinds.isdisjoint(V1_CONTROL_FLOW)
    for number, node in enumerate(editor.nodes):  # which grow, so that nested calls come too
        if not _is_inlined(flow.graph, node, shared) or not (call := inlinable_call(flows, editor, number)):
            continue
        editor.update(number)
        body, waits = flows.called(call), [*editor.controls[number]]
        has_frames |= not body.kinds.isdisjoint(V1_CONTROL_FLOW)
        if has_frames and editor.inputs[number]:  # the body's constants must run in the call's loop or branch
            first = editor.inputs[number][0]
            waits.append(editor.add_beside(number, "input", "Identity", [first], T=editor.dtype(first)))
        starts = [n for n, sources in enumerate(body.predecessors) if all(s in body.arguments for s in sources)]
        waits_of = dict.fromkeys(starts, waits)
        outputs, effects = copy_body(editor, number, body, editor.inputs[number], waits_of, ambiguous)
        returned = [output[0] for output in outputs if output]
        # Results that tf.function wrote wait for the side effects already.
        is_ordered = any(body.controls[output[0]] for output in body.returns if output)
        passes_through = any(output and output[0] in body.arguments for output in body.returns)
        after = [*(() if is_ordered else effects), *(waits if passes_through else ())]
        replace_call(editor, number, Redirect(outputs, [*effects, *returned] or waits, after), keep, "inlined")
    return editor.finish()


def _is_inlined(graph: Graph, node: Node, shared: Container[str]) -> bool:
    return is_plain_call(graph, node) and not any(call.function.name in shared for call in calls(graph, node))


def inlinable_call(flows: Dataflows, editor: Editor, number: int) -> Call | None:
    """None if the function is missing or broken, or doesn't fit the call."""
    called = calls(flows.graph, editor.nodes[number])
    return called[0] if called and fits(flows, called[0], editor.inputs[number]) else None


def fits(flows: Dataflows, call: Call, inputs: Sequence[Output | None]) -> bool:
    body = flows.called(call)
    is_whole = not body.missing and None not in body.returns and None not in inputs
    return is_whole and len(inputs) - call.first_input == len(body.arguments)


def copy_body(
    editor: Editor,
    call: int,
    body: Dataflow,
    arguments: Sequence[Output | None],
    waits: Mapping[int, Sequence[int]],
    ambiguous: Container[str],
) -> tuple[list[Output | None], list[int]]:
    """Adds the body's nodes, some of which get `waits`. Returns its results, and the nodes that must run.

    A node keeps its name unless that is `ambiguous`. Then it is named after its call.
    """
    caller = editor.nodes[call]
    order = [number for number in body.order if number not in body.arguments]
    new = {number: len(editor.nodes) + position for position, number in enumerate(order)}
    passed = dict(zip(body.arguments, arguments, strict=True))
    new |= {number: output[0] for number, output in passed.items() if output}

    def moved(output: Output | None) -> Output | None:
        return output and (passed[output[0]] if output[0] in passed else (new[output[0]], output[1]))

    for number in order:
        node = body.nodes[number]
        name = editor.unused_name(f"{caller.name}/{node.name}" if node.name in ambiguous else node.name)
        attrs = node.attrs
        if "frame_name" in attrs:  # each copy of a loop is a loop of its own
            attrs = {**attrs, "frame_name": f"{caller.name}/{text(attrs['frame_name'])}".encode()}
        copy = replace(
            node,
            name=name,
            device=node.device or caller.device,
            attrs=attrs,
            origin=None,
            common=_in_scope_of(caller, node),
        )
        controls = [*map(new.__getitem__, body.controls[number]), *waits.get(number, ())]
        editor.add(copy, origin_of(body, number), list(map(moved, body.inputs[number])), controls)
        if name != node.name:
            editor.rewrites.setdefault(node.name, Rewrite("renamed", name))
    must_run = body.function.control_returns if body.function else ()
    return list(map(moved, body.returns)), [new[body.index[name]] for name in must_run if name in body.index]


def replace_call(editor: Editor, number: int, redirect: Redirect, keep: Collection[str], reason: str) -> None:
    """The node is replaced by what was made from it. If it is to be kept, it stays to hand on the results."""
    node, outputs = editor.nodes[number], redirect.outputs
    if node.name in keep:
        attrs = {"T": tuple(editor.dtype((number, port)) for port in range(len(outputs)))} if outputs else {}
        attrs |= {key: value for key, value in node.attrs.items() if key == "_output_shapes" and outputs}  # type: ignore[misc]
        waits = [source for source in redirect.done if all(not output or output[0] != source for output in outputs)]
        stand_in = replace(node, op="IdentityN" if outputs else "NoOp", attrs=attrs, common=None)
        editor.put(number, stand_in, outputs, waits)
    else:
        editor.record(number, reason, outputs[0][0] if outputs and outputs[0] else None)
        editor.redirect(number, redirect)


def ambiguous_names(flows: Dataflows, flow: Dataflow) -> set[str]:
    """The names that several nodes would have, were every function that the body runs inlined."""
    functions = _reachable(flows, flow)
    repeated = _called_twice(flows, flow, functions)
    in_repeated = [node for function in functions if function.name in repeated for node in function.nodes]
    repeated |= flows.reachable_functions(in_repeated)
    counts = Counter(node.name for node in flow.nodes)
    for function in functions:
        counts.update([node.name for node in function.nodes] * (2 if function.name in repeated else 1))
    return {name for name, count in counts.items() if count > 1}


def _reachable(flows: Dataflows, flow: Dataflow) -> list[Function]:
    return [flows.graph.function_by_name[name] for name in sorted(flows.reachable_functions(flow.body))]


def _called_twice(flows: Dataflows, flow: Dataflow, functions: Sequence[Function]) -> set[str]:
    calls_of = flows.count_calls(node for nodes in (flow.body, *(own.nodes for own in functions)) for node in nodes)
    return {name for name, count in calls_of.items() if count > 1}


def multiplying_functions(flows: Dataflows, flow: Dataflow) -> set[str]:
    """If its calls multiply, the functions that are called from several places. Inlining the rest adds no nodes."""
    functions = _reachable(flows, flow)
    distinct = len(flow.body) + sum(len(function.nodes) for function in functions)
    size = _inlined_size(flows, flow, lambda _: True) if functions else None
    is_multiplied = isinstance(size, int) and size > max(_MANY_NODES, _MANY_TIMES * distinct)
    return _called_twice(flows, flow, functions) if is_multiplied else set()


def require_inlinable(flows: Dataflows, flow: Dataflow, is_inlined: Callable[[Node], bool] = lambda _: True) -> None:
    """Raises TooLarge for a recursive function, or for calls that multiply past the limit."""
    size = _inlined_size(flows, flow, is_inlined)
    if isinstance(size, Function):
        raise TooLarge(f"The function {shorten(size.name)} is recursive, so its calls can't be inlined.")
    if size > max(MAX_INLINED_NODES, len(flow.body)):
        limit = f"{MAX_INLINED_NODES:,} nodes"
        raise TooLarge(f"With its calls inlined the model would have over {limit}, which is the limit.")


def _inlined_size(flows: Dataflows, flow: Dataflow, is_inlined: Callable[[Node], bool]) -> int | Function:
    """Or a recursive function, which has no such size."""
    functions = _reachable(flows, flow)
    bodies = [flow.body, *(function.nodes for function in functions)]
    position = {function.name: place for place, function in enumerate(functions, start=1)}
    called = [
        [position[call.function.name] for node in nodes for call in calls(flows.graph, node) if is_inlined(node)]
        for nodes in bodies
    ]
    sizes: dict[int, int] = {}
    for body in walks.topological_order(called):
        sizes[body] = len(bodies[body]) + sum(sizes[callee] for callee in called[body])
    if 0 in sizes:
        return sizes[0]
    edges = [(caller, callee) for caller, own in enumerate(called) for callee in own]
    return functions[walks.cycles(walks.digraph(range(len(bodies)), edges))[0][0] - 1]


def _in_scope_of(caller: Node, node: Node) -> CommonForm | None:
    """For a format that states scopes."""
    outer, common = caller.common and caller.common.scope, node.common
    if not (outer and common and (common.scope or IN_CALLER).startswith(IN_CALLER)):
        return common
    return common._replace(scope=f"{outer}/{(common.scope or '').removeprefix(IN_CALLER)}".rstrip("/"))
