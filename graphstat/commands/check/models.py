"""The models in a file that a target is asked about: one for each signature that the real tool would take."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from graphstat.analyses.shapes.named_sizes import NamedSizes
from graphstat.analyses.targets import TARGETS
from graphstat.analyses.targets.model import Model, find_outputs, function_model
from graphstat.analyses.targets.signatures import function_of
from graphstat.commands.check.fixed_sizes import OpenSizes
from graphstat.commands.sizes import unranked_inputs
from graphstat.commands.views import as_chosen, in_view
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.graph.signatures import find_signature, public_signatures, shapes_for
from graphstat.ir.graph import Graph, Signature
from graphstat.ops.families import IDENTITIES, PARTITIONED_CALLS
from graphstat.program import Program

_IN_A_WRAPPER = PARTITIONED_CALLS | IDENTITIES | {"NoOp"}


class Entry(NamedTuple):
    program: Program
    signatures: Sequence[Signature] = ()
    """Several, if they are one function under different keys."""


def entries(program: Program, target: str) -> list[Entry]:
    graph, selection = program.graph, program.selection
    is_whole_file = selection.view == "file" and selection.signature is None
    if program.view or selection.function or selection.fetch or is_whole_file:
        return [Entry(program)]
    if selection.signature is None:
        taken = [own for own in TARGETS[target].signatures(graph) if own.outputs or function_of(graph, own)]
    else:
        taken = [find_signature(graph, selection.signature)]
    alike: dict[object, list[Signature]] = {}
    for signature in taken:
        alike.setdefault(_work_of(graph, signature), []).append(signature)
    firsts = [group[0] for group in alike.values()]
    return [Entry(_for_signature(program, group[0], firsts), group) for group in alike.values()] or [Entry(program)]


def named_sizes(program: Program, target: str) -> Iterator[NamedSizes]:
    """Of each model that is examined, then of the signatures that the tool passes over."""
    own_entries = entries(program, target)
    programs = [entry.program for entry in own_entries]
    if own_entries[0].signatures and program.selection.signature is None:
        public = [own for own in public_signatures(program.graph) if own.outputs]
        programs += [_for_signature(program, signature, public) for signature in public]
    return (in_view(own, "model").before_optimizing.sizes for own in programs)


def open_sizes(program: Program, target: str) -> OpenSizes:
    """Those that the inputs of the examined models leave open, each with the value that `cost` would assume."""
    values, are_all = dict[str, int](), True
    for entry in entries(program, target):
        model = in_view(entry.program, "model").before_optimizing
        assumed = model.sizes.assumed(model.shape_options.values)
        values |= {name: assumed[name] for name in _open_sizes(model) if name not in values}
        are_all &= not any(unranked_inputs(model, model.shapes.body_of(model.sizes.root)))
    return OpenSizes(values, are_all)


def signature_diagnostics(graph: Graph, examined: Sequence[str], *, is_chosen: bool) -> list[Diagnostic]:
    public = [] if is_chosen or not examined else public_signatures(graph)
    done = {_work_of(graph, own) for own in public if own.key in examined}
    others = [own.key for own in public if own.outputs and _work_of(graph, own) not in done]
    diagnostics = [diagnostic("signatures", list(examined))] if len(examined) > 1 else []
    if others:
        diagnostics.append(diagnostic("other-signatures", others))
    return diagnostics


def _work_of(graph: Graph, signature: Signature) -> object:
    """Equal for signatures that only hand the same inputs to the same function, as the two of a Keras model do."""
    saved = function_of(graph, signature)
    wrapper = graph.function_by_name[saved.name] if saved else None
    if not saved or not wrapper or any(node.kind not in _IN_A_WRAPPER for node in wrapper.nodes):
        return signature.key
    nodes = tuple((node.name, node.inputs, *graph.callees(node)) for node in wrapper.nodes)
    inputs = frozenset((tensor.key, tensor.dtype, tensor.shape) for tensor in signature.inputs)
    return nodes, frozenset(wrapper.returns.values()), saved.captures, inputs


def _for_signature(program: Program, signature: Signature, taken: Sequence[Signature]) -> Program:
    saved = function_of(program.graph, signature)
    if saved and not signature.outputs:  # a training step may return nothing, and then only its function is known
        selection = replace(program.selection, signature=None, function=saved.name, view="model")
    else:
        selection = replace(program.selection, signature=signature.key)
    inputs = shapes_for(signature, taken, program.shape_options.inputs)
    return Program(program.graph, selection, replace(program.shape_options, inputs=inputs))


def in_model_view(program: Program) -> Program:
    """Raises TooLarge where other commands would answer for the file, which says nothing of the model."""
    selection = program.selection
    if program.view or (selection.function and not selection.fetch):
        return as_chosen(program)
    return program.as_view(selection.view or "model")


def model_of(program: Program, opset: int) -> Model:
    view = program.view
    if program.selection.function:
        model = function_model(program.flows, program.imported_shapes, program.selection.function)
    else:
        signature = view.start.signature if view else program.needed.signature if program.needed else None
        outputs = find_outputs(program.flows[None], signature, view.start.outputs if view else None)
        model = Model(program.flows, program.imported_shapes, program.imported_shapes.main, outputs, signature)
    before_inlining = (view.file, view.start.flow) if view else None
    model = replace(model, before_inlining=before_inlining, calls_in_file=program.calls_in_file, opset=opset)
    return replace(model, open_sizes=partial(_open_sizes, program.before_optimizing))


def _open_sizes(program: Program) -> list[str]:
    given, dimensions = program.shape_options.values, program.sizes.dimensions
    return [name for name, own in dimensions.items() if own[0].kind != "data" and name not in given]
