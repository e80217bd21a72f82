"""What is this model?"""

import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from graphstat.analysis.endpoints import Endpoint, find_chores, find_inputs, find_outputs
from graphstat.analysis.ops import OpCount, count_ops
from graphstat.analysis.selection import Selection
from graphstat.analysis.weights import constant_totals, total
from graphstat.dataflow import Dataflow, Dataflows
from graphstat.entry import find_signature, public_signatures
from graphstat.errors import shorten
from graphstat.model.dtypes import proto_name
from graphstat.model.graph import Graph, Signature, SignatureTensor, TensorRef
from graphstat.model.shape import Dims
from graphstat.registry.families import PLACEHOLDERS, VARIABLES
from graphstat.shapes.recorded import recorded_dims, specificity
from graphstat.shapes.sizes import plain
from graphstat.shapes.variables import Variable, find_variables, storage
from graphstat.xla.clustering import Cluster
from graphstat.xla.recorded import recorded_clusters

_FEW_NODES = 20_000  # up to this many, inferring shapes takes about a second at most


@dataclass(frozen=True, slots=True)
class Terminal:
    """An input or an output of the model."""

    name: str
    op: str | None
    dtype: str | None
    shape: Dims
    reason: str
    signature: str | None = None
    key: str | None = None
    """Its name in the signature."""


@dataclass(frozen=True, slots=True)
class DeviceCount:
    device: str | None
    nodes: int


@dataclass(frozen=True, slots=True)
class MissingInput:
    node: str
    input: str


@dataclass(frozen=True, slots=True)
class Summary:
    container: str
    producer: int | None
    tags: tuple[str, ...]
    signatures: tuple[str, ...]
    nodes: int
    data_edges: int
    control_edges: int
    depth: int
    """The number of nodes on the longest chain."""
    functions: int
    function_nodes: int
    variable_parameters: int | None
    constant_elements: int | None
    constant_bytes: int | None
    inputs: tuple[Terminal, ...]
    outputs: tuple[Terminal, ...]
    folded: Mapping[str, int]
    """How many saver, summary, initializer and gradient nodes were passed over in the search for outputs."""
    variables: tuple[Variable, ...]
    devices: tuple[DeviceCount, ...]
    ops: tuple[OpCount, ...]
    clusters: tuple[Cluster, ...]
    missing_inputs: tuple[MissingInput, ...]
    benchmark_flags: str | None
    """The flags that TensorFlow's benchmark_model needs for this graph."""
    notes: tuple[str, ...]


def summarize(graph: Graph, *, function: str | None = None, signature: str | None = None) -> Summary:
    """Describe the main graph, or one function. With `signature`, list only its inputs and outputs."""
    flows = Dataflows(graph)
    flow = flows[function]
    body = flow.nodes[: flow.arguments.start]
    signatures = public_signatures(graph) if signature is None else [find_signature(graph, signature)]
    own_variables = find_variables(flows, flow)
    variables = _distinct_variables(flows, flow, own_variables)
    inputs, outputs, folded = _terminals(flow, signatures if function is None else [], own_variables)
    if sum(len(nodes) for _, nodes in graph.bodies()) <= _FEW_NODES and not all(map(_is_settled, inputs + outputs)):
        inputs, outputs = _with_inferred_shapes(flows, flow, inputs, outputs)
    parameters = total(variable.parameters for variable in variables)
    elements, nbytes = constant_totals(body if flow.function else (n for _, nodes in graph.bodies() for n in nodes))
    control_edges = sum(written.startswith("^") for node in body for written in node.inputs)
    devices = Counter(node.device for node in body)
    ops = count_ops(graph, Selection(function=function)).ops
    notes = parameters.notes("Variables of unknown shape") + nbytes.notes("Constants of unknown size")
    return Summary(
        container=graph.container,
        producer=graph.producer,
        tags=graph.tags,
        signatures=tuple(signature.key for signature in graph.signatures),
        nodes=len(body),
        data_edges=sum(len(node.inputs) for node in body) - control_edges,
        control_edges=control_edges,
        depth=max(flow.depths, default=0),
        functions=len(graph.functions),
        function_nodes=sum(len(function.nodes) for function in graph.functions),
        variable_parameters=parameters.known,
        constant_elements=elements.known,
        constant_bytes=nbytes.known,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        folded=folded,
        variables=tuple(sorted(variables, key=lambda variable: (-(variable.parameters or 0), variable.name))),
        devices=tuple(
            DeviceCount(name or None, devices[name]) for name in sorted(devices, key=lambda d: (-devices[d], d))
        ),
        ops=ops,
        clusters=recorded_clusters(flow),
        missing_inputs=tuple(MissingInput(flow.nodes[number].name, written) for number, written in flow.missing),
        benchmark_flags=_benchmark_flags(inputs, outputs) if graph.container == "graphdef" and not function else None,
        notes=(*notes, *_faults(flow, ops)),
    )


def _distinct_variables(flows: Dataflows, flow: Dataflow, own: dict[int, Variable]) -> list[Variable]:
    distinct = {storage(flow, number): variable for number, variable in reversed(own.items())}
    for function in () if flow.function else flows.graph.functions:
        if any(node.op in VARIABLES for node in function.nodes):
            inner = flows.of(function)
            for number, variable in find_variables(flows, inner, with_arguments=False).items():
                distinct.setdefault(storage(inner, number), variable)
    return list(distinct.values())


def _terminals(
    flow: Dataflow, signatures: list[Signature], variables: dict[int, Variable]
) -> tuple[list[Terminal], list[Terminal], dict[str, int]]:
    inputs = [_declared(flow, s.key, tensor) for s in signatures for tensor in s.inputs]
    outputs = [_declared(flow, s.key, tensor) for s in signatures for tensor in s.outputs]
    if outputs and (inputs or flow.graph.container != "tfjs"):  # TF.js converters may leave the inputs out
        return inputs, outputs, {}
    chores = find_chores(flow)
    fed = find_inputs(flow, chores, variables)
    return (
        inputs or [_guessed(flow, endpoint) for endpoint in fed],
        outputs or [_guessed(flow, endpoint) for endpoint in find_outputs(flow, chores, fed)],
        dict(sorted(Counter(chores.values()).items())),
    )


def _declared(flow: Dataflow, signature: str, tensor: SignatureTensor) -> Terminal:
    number = flow.index.get(TensorRef.parse(tensor.name).node)
    op = None if number is None else flow.nodes[number].op
    return Terminal(tensor.name, op, tensor.dtype, tensor.shape, "in the signature", signature, tensor.key)


def _guessed(flow: Dataflow, endpoint: Endpoint) -> Terminal:
    number, port, reason = endpoint
    dtypes = flow.output_dtypes(number)
    dtype = dtypes[port].name if port < len(dtypes) else None
    return Terminal(
        flow.tensor_name((number, port)), flow.nodes[number].op, dtype, recorded_dims(flow, number, port), reason
    )


def _is_settled(terminal: Terminal) -> bool:
    """Whether inference could add little: at most the batch is unknown."""
    return terminal.shape is not None and (None not in terminal.shape[1:] or terminal.op in PLACEHOLDERS)


def _with_inferred_shapes(flows: Dataflows, flow: Dataflow, *groups: list[Terminal]) -> list[list[Terminal]]:
    from graphstat.shapes.infer import Inference  # slow to import

    body = Inference(flows).body_of(flow.function)

    def refined(terminal: Terminal) -> Terminal:
        inferred = plain(body.fact(flow.resolve(terminal.name)).shape)
        return replace(terminal, shape=max(terminal.shape, inferred, key=specificity))

    return [list(map(refined, terminals)) for terminals in groups]


def _benchmark_flags(inputs: list[Terminal], outputs: list[Terminal]) -> str | None:
    if not (inputs and outputs):
        return None
    shapes = (",".join(str(-1 if dim is None else dim) for dim in terminal.shape or ()) for terminal in inputs)
    flags = {
        "input_layer": ",".join(terminal.name for terminal in inputs),
        "input_layer_type": ",".join(proto_name(t.dtype or "") for t in inputs),
        "input_layer_shape": ":".join(shapes),
        "output_layer": ",".join(terminal.name for terminal in outputs),
    }
    return shlex.join(f"--{flag}={value}" for flag, value in flags.items())


def _faults(flow: Dataflow, ops: tuple[OpCount, ...]) -> list[str]:
    body = flow.nodes[: flow.arguments.start]
    notes = []
    if repeated := len(body) - len({node.name for node in body}):
        notes.append(f"Duplicate names: {repeated:,} nodes repeat the name of an earlier one.")
    if flow.missing:
        notes.append(f"Missing inputs: {len(flow.missing):,} name no node, such as {shorten(flow.missing[0][1])}.")
    if unknown := [row.op or "(none)" for row in ops if flow.catalog.spec(row.op) is None]:
        notes.append(f"Ops that TensorFlow 2.22 lacks: {shorten(', '.join(unknown))}.")
    if flow.cycles:
        notes.append(f"A cycle runs through {shorten(flow.nodes[flow.cycles[0][0]].name)}, so the depth is a guess.")
    return notes
