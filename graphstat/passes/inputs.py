"""Gives a graph its inputs: Placeholders where edges are cut, or a main graph that calls one function."""

from collections.abc import Mapping
from dataclasses import replace

from graphstat.analyses.shapes.recorded import recorded_dims
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor, Redirect, origin_of
from graphstat.ir.attrs import AttrValue, FunctionRef
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Node, Origin, SavedFunction, Signature, SignatureTensor
from graphstat.ir.shape import Dims, Shape
from graphstat.ir.weight import Weight
from graphstat.ops.families import PLACEHOLDERS
from graphstat.passes.inline import copy_body, inlinable_call, replace_call


def placeholder(name: str, dtype: DType, dims: Dims, **noted: AttrValue) -> Node:
    return Node(name, "Placeholder", (), "", {"dtype": DType(dtype.name), "shape": Shape(dims), **noted})


def feed(flow: Dataflow, fed: Mapping[Output, Dims]) -> tuple[Dataflow, dict[Output, str]]:
    """Each of these tensors becomes a Placeholder of that shape. Also returns the Placeholders' names."""
    editor, names = Editor(flow), {}
    for (number, port), dims in fed.items():
        node, dtype = flow.nodes[number], flow.output_dtype((number, port))
        is_only_output = len(flow.output_dtypes(number)) == 1
        names[number, port] = name = node.name if is_only_output else editor.unused_name(f"{node.name}/output_{port}")
        if is_only_output and node.kind not in PLACEHOLDERS:
            editor.put(number, placeholder(name, dtype, dims))
        elif not is_only_output:
            added = editor.add(placeholder(name, dtype, dims), editor.origin(number))
            for consumer, slot in flow.consumers[number]:
                if flow.inputs[consumer][slot] == (number, port):
                    editor.set_input(consumer, slot, (added, 0))
    return editor.finish(), names


def as_main_graph(flows: Dataflows, saved: SavedFunction) -> tuple[Dataflow, Signature]:
    """The function's own nodes and arguments, with none added."""
    body = flows[saved.name]

    def described(key: str, output: Output) -> SignatureTensor:
        dims = recorded_dims(body, output[0], output[1] or 0)
        return SignatureTensor(key, body.tensor_name(output), body.output_dtype(output).name, dims)

    arguments = [described(body.nodes[number].name, (number, 0)) for number in body.arguments]
    inputs = tuple(tensor for tensor in arguments if tensor.dtype != "resource")
    outputs = tuple(described(f"result_{n}", output) for n, output in enumerate(body.returns) if output)
    return Editor(body).finish_as_graph(), Signature(saved.path, inputs, outputs)


def calling(flows: Dataflows, saved: SavedFunction) -> tuple[Dataflow, Signature]:
    """A main graph with one call of the function, its inputs, and what it captured."""
    body, main = flows[saved.name], flows[None]
    editor = Editor(Dataflow(replace(flows.graph, nodes=()), None, flows.catalog))
    captures = dict(zip(reversed(body.arguments), reversed(saved.captures), strict=False))
    arguments, inputs = [], []
    for number in body.arguments:
        argument, captured, dtype = body.nodes[number], captures.get(number), body.output_dtype((number, 0))
        name = editor.unused_name(captured.name if isinstance(captured, Weight) else argument.name)
        if isinstance(captured, Weight):
            held = captured.tensor
            attrs = {"dtype": DType(held.dtype), "shape": Shape(held.shape), "shared_name": name.encode()}
            node = Node(name, "VarHandleOp", (), "", attrs)  # type: ignore[arg-type]
        elif captured in main.index:
            node = replace(main.nodes[main.index[captured or ""]], name=name)
        else:
            noted = [key for key in argument.attrs if key.startswith("_handle") or "shard" in key.lower()]
            dims = recorded_dims(body, number, 0)
            node = placeholder(name, dtype, dims, **{key: argument.attrs[key] for key in noted})
            if dtype.name != "resource":
                inputs.append(SignatureTensor(argument.name, f"{name}:0", dtype.name, dims))
        in_main = main.index.get(captured.name if isinstance(captured, Weight) else captured or "")
        origin = origin_of(body, number) if in_main is None else origin_of(main, in_main)
        arguments.append((editor.add(node, origin), 0))
    spec = flows.graph.function_by_name[saved.name].spec
    takes, gives = tuple(map(editor.dtype, arguments)), tuple(map(body.output_dtype, body.returns))
    call = editor.unused_name("outputs")
    attrs = {"f": FunctionRef(saved.name, {}), "Tin": takes, "Tout": gives}
    served = next(iter([*(output[0] for output in body.returns if output), *range(len(body.nodes))]), None)
    origin = Origin(saved.name, None) if served is None else origin_of(body, served)
    number = editor.add(Node(call, "StatefulPartitionedCall", (), "", attrs), origin, arguments)  # type: ignore[arg-type]
    if not spec.attrs and inlinable_call(flows, editor, number):  # inlined here, so that its nodes keep their names
        results, effects = copy_body(editor, number, body, arguments, {}, ())
        replace_call(editor, number, Redirect(results, effects), [call], "inlined")
    outputs = [SignatureTensor(arg.name, f"{call}:{n}", gives[n].name, None) for n, arg in enumerate(spec.outputs)]
    outputs = outputs or [SignatureTensor(call, call, None, None)]
    return editor.finish(), Signature(saved.path, tuple(inputs), tuple(outputs))
