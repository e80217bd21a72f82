"""A model's signatures, what each needs, and the body that holds its work."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError, shorten
from graphstat.graph import walks
from graphstat.graph.calls import Dataflows, calls, is_plain_call
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.edit import Editor
from graphstat.ir.graph import Graph, Signature, SignatureTensor, TensorRef
from graphstat.ops.families import ARGUMENTS, CONSTANTS, IDENTITIES, PLACEHOLDERS, SAVER_FUNCTIONS, VARIABLES
from graphstat.options import GivenShape

_AROUND_A_CALL = PLACEHOLDERS | ARGUMENTS | CONSTANTS | VARIABLES | IDENTITIES
_AROUND_A_CALL |= {"NoOp", "HashTableV2", "MutableHashTableV2"}


class Needed(NamedTuple):
    """What runs to get a signature's outputs from its inputs."""

    signature: Signature
    nodes: set[int]
    """Of the main graph. What an input would read, were it not fed, is left out."""
    functions: set[str]

    def require_call(self, function: str) -> None:
        if function not in self.functions:
            raise GraphstatError(f"Signature {shorten(self.signature.key)} doesn't call {shorten(function)}.")


def find_signature(graph: Graph, key: str) -> Signature:
    for signature in graph.signatures:
        if signature.key == key:
            return signature
    known = shorten(", ".join(signature.key for signature in graph.signatures), 300)
    raise GraphstatError(f"No signature is named {shorten(key)}. The file has {known or 'none'}.")


def public_signatures(graph: Graph) -> list[Signature]:
    """The default one first."""
    public = [signature for signature in graph.signatures if not signature.is_internal]
    return sorted(public, key=lambda signature: signature.key != "serving_default")


def default_signature(graph: Graph) -> Signature | None:
    return next((own for own in public_signatures(graph) if own.outputs or own.targets), None)


def shapes_for(
    signature: Signature, taken: Sequence[Signature], given: Mapping[str, GivenShape]
) -> dict[str, GivenShape]:
    """A shape is for the first signature with that input, and for the others in which the input is the same."""

    def declared(own: Signature, written: str) -> object:
        name = TensorRef.parse(written).node
        named = (tensor for tensor in own.inputs if written == tensor.key or name == TensorRef.parse(tensor.name).node)
        return next(((tensor.dtype, tensor.shape) for tensor in named), None)

    def applies(written: str) -> bool:
        first = next(filter(None, (declared(own, written) for own in taken)), None)
        return declared(signature, written) == first if first else signature is taken[0]

    return {written: shape for written, shape in given.items() if applies(written)}


def needed_by(flows: Dataflows, signature: Signature) -> Needed:
    main = flows[None]

    def numbers(tensors: tuple[SignatureTensor, ...]) -> set[int]:
        names = (TensorRef.parse(tensor.name).node for tensor in tensors)
        return {main.index[name] for name in names if name in main.index}

    fed = numbers(signature.inputs)
    targets = {main.index[name] for name in signature.targets if name in main.index}
    into_fed = [(source, number) for number in fed for source in main.predecessors[number]]
    nodes = walks.ancestors(walks.without(main.digraph, edges=into_fed), numbers(signature.outputs) | targets)
    return Needed(signature, nodes, flows.reachable_functions(main.nodes[number] for number in nodes))


def entry_body(flows: Dataflows, needed: Needed) -> tuple[Dataflow, list[Diagnostic]]:
    """The one body that stands for the signature, and a note that says which it is.

    An input that is computed in the file keeps what it reads, so that the body is as written.
    """
    main, key = flows[None], needed.signature.key
    editor = Editor(main)
    editor.remove(set(range(len(main.nodes))) - walks.ancestors(main.digraph, needed.nodes))
    pruned = editor.finish()
    if name := _only_callee(pruned):
        return flows[name], [diagnostic("one-call", key, name)]
    if len(pruned.nodes) in (0, len(main.nodes)):
        return main, []
    return pruned, [diagnostic("signature-nodes", len(pruned.nodes), len(main.nodes), key)]


def past_wrappers(flows: Dataflows, flow: Dataflow) -> Dataflow:
    """The first body under this one that is more than one call."""
    seen = {flow.name}
    while (name := _only_callee(flow)) and name not in seen:
        seen.add(name)
        flow = flows[name]
    return flow


def _only_callee(flow: Dataflow) -> str | None:
    work = [node for node in flow.nodes if node.kind not in _AROUND_A_CALL]
    if len(work) != 1 or not is_plain_call(flow.graph, work[0]):
        return None
    return next((call.function.name for call in calls(flow.graph, work[0])), None)


def behind_calls(flows: Dataflows, flow: Dataflow) -> list[Diagnostic]:
    """A note that names the function to look at, if most of the work is in functions."""
    names = [name for name in sorted(flows.reachable_functions(flow.nodes)) if not name.startswith(SAVER_FUNCTIONS)]
    sizes = {name: len(flows.graph.function_by_name[name].nodes) for name in names}
    if sum(sizes.values()) <= len(flow.body):
        return []
    largest = max(sizes, key=sizes.__getitem__)
    return [diagnostic("behind-calls", largest)]
