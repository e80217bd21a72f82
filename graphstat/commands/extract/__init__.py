"""Give me this view or selection as a graph of its own."""

from dataclasses import replace

from graphstat.commands.extract.strip import Stripper
from graphstat.commands.sizes import require_names
from graphstat.commands.views import in_view
from graphstat.diagnostics import diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.formats.containers import container_of
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor
from graphstat.ir.dtypes import DType
from graphstat.ir.graph import Graph, Node
from graphstat.ir.shape import Shape
from graphstat.ops.families import ARGUMENTS, RETURNS
from graphstat.passes.inputs import placeholder
from graphstat.passes.prune import drop_lost_colocations
from graphstat.program import Program
from graphstat.reports import words


def answer(file: Program, *, strip: bool = False) -> Graph:
    """Its notes say what was changed so that it stands alone."""
    if not (container := container_of(file.graph)).holds_graph_def:
        raise GraphstatError(f"extract is for TensorFlow graphs. It can't make a GraphDef of {container.title}.")
    program = in_view(file, "model")
    if program.view_name == "optimized" and not program.selection.clusters:
        program = file.as_view("optimized", with_values_only=True)
    if given := program.shape_options.values:
        require_names(given, [program.before_optimizing.sizes])
    root = program.matching(program.root)
    if not root.numbers:
        raise GraphstatError(f"There is nothing to extract: no node of {root.name or 'the main graph'} is selected.")
    flow, cut = _cut_out(program, program.flows.of(root.function), set(root.numbers))
    called = program.flows.reachable_functions(flow.nodes)
    functions = [function for function in program.graph.functions if function.name in called]
    graph = Graph(flow.body, tuple(functions), program.graph.producer, gradients=program.graph.gradients)
    diagnostics = [*program.selection_diagnostics(), *([diagnostic("cut-edges", cut)] if cut else [])]
    if lacking := sum(tensor.stored_bytes is None for tensor in graph.tensors()):
        diagnostics.append(diagnostic("zeros", words.counted(lacking, "constant")))
    if strip:
        stripper = Stripper(graph)
        graph = stripper.graph()
        diagnostics.append(diagnostic("stripped", stripper.dropped))
    return replace(graph, diagnostics=tuple(diagnostics))


def _cut_out(program: Program, flow: Dataflow, selected: set[int]) -> tuple[Dataflow, int]:
    """Also returns how many tensors came from outside the selection."""
    if lost := [written for number, written in flow.missing if number in selected]:
        raise GraphstatError(f"The input {shorten(lost[0])} names no node, so TensorFlow would refuse the result.")
    outside = sorted({output for n in selected for output in flow.data_inputs(n) if output[0] not in selected})
    editor = Editor(flow)
    editor.remove(set(range(len(flow.nodes))) - selected)
    stand_ins: dict[Output | None, Output] = {}
    for source, port in outside:
        name = editor.unused_name(f"{flow.nodes[source].name}/output_{port}") if port else flow.nodes[source].name
        stand_ins[source, port] = editor.add(_stand_in(program, flow, name, (source, port)), editor.origin(source)), 0
    for number in selected:
        node = flow.nodes[number]
        inputs = [stand_ins.get(output and (output[0], output[1] or 0), output) for output in flow.inputs[number]]
        controls = [source for source in flow.controls[number] if source in selected]
        if node.op in ARGUMENTS:
            node, inputs = _stand_in(program, flow, node.name, (number, 0)), []
        elif node.op in RETURNS:
            node = replace(node, op="Identity", attrs={"T": flow.output_dtype(next(iter(flow.inputs[number]), None))})
        if node.name.startswith("_"):  # as in dumps, but TensorFlow doesn't import such a name
            node = replace(node, name=editor.unused_name(node.name.lstrip("_") or "node"))
        editor.put(number, node, inputs, controls)
    return drop_lost_colocations(editor.finish_as_graph()), len(outside)


def _stand_in(program: Program, flow: Dataflow, name: str, output: Output) -> Node:
    source, dtype = flow.nodes[output[0]], flow.output_dtype(output)
    shape = program.imported_shapes.body_of(flow.function).shape(output)
    if dtype.is_ref:  # only a variable gives a reference
        return Node(name, "VariableV2", (), "", {"dtype": DType(dtype.name), "shape": Shape(shape)})
    handle = {key: value for key, value in source.attrs.items() if key.startswith("_handle")}
    return placeholder(name, dtype, shape, **handle)
