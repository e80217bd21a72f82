"""What is this model?"""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from graphstat.analyses.clusters.clustering import Cluster
from graphstat.analyses.cost.execution import UNKNOWN_OP
from graphstat.analyses.cost.parameters import constant_totals, total
from graphstat.analyses.shapes.recorded import recorded_dims
from graphstat.analyses.shapes.variables import Variable
from graphstat.commands.cost.answer import Cost, without_memory
from graphstat.commands.cost.report import flops_lines, parameters_prefix
from graphstat.commands.ops import OpCount, count_ops, ops_table
from graphstat.commands.quantization import QUANTIZATION_COLUMNS, Quantized, Scheme, scheme_of
from graphstat.commands.sizes import NamedSize, sizes_table
from graphstat.commands.summary.features import Feature, find_features
from graphstat.commands.summary.variables import distinct_variables, parameters_by_role
from graphstat.commands.views import as_chosen
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.errors import TooLarge
from graphstat.formats.containers import CONTAINERS, container_of
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.endpoints import Endpoint
from graphstat.graph.selection import Part, needed_parts
from graphstat.graph.signatures import public_signatures
from graphstat.ir.dtypes import proto_name
from graphstat.ir.graph import Graph, SignatureTensor, TensorRef
from graphstat.ir.quantization import Quantization
from graphstat.ir.shape import Dims, Formulas
from graphstat.ir.sizes import to_dims
from graphstat.ir.tensor import Tensor
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import (
    DTYPE,
    FUNCTION,
    NAME,
    NODES,
    OP,
    SHAPE,
    SHAPE_AND_DIMS,
    Column,
    Report,
    Table,
    facts_of,
)

_FEW_NODES = 20_000  # up to this many, inferring shapes takes about a second at most
_LONGEST_METADATA = 64  # bytes
_ABOUT_SIZES = {"unranked-input", "assumed-sizes", "open-turns", "overridden-shape", "long-formula"}
_ABOUT_SIZES |= {"contradiction", "overrun-table"}
_FACTS = (
    "container producer tags signatures nodes data_edges control_edges depth functions function_nodes "
    "variable_parameters constant_elements constant_bytes folded benchmark_flags "
    "tensorflow_version trainable_parameters optimizer_parameters metadata"
)


@dataclass(frozen=True, slots=True)
class Terminal(Quantized):
    """An input or an output of the model."""

    name: str
    op: str | None
    dtype: str | None
    shape: Dims
    reason: str
    signature: str | None = None
    key: str | None = None
    """Its name in the signature."""
    dims: Formulas = None
    """The shape, with a formula for each size that is open."""
    quantization: Quantization | None = None


@dataclass(frozen=True, slots=True)
class DeviceCount:
    device: str | None
    nodes: int


@dataclass(frozen=True, slots=True)
class MissingInput:
    node: str
    input: str


@dataclass(frozen=True, slots=True)
class ModelSummary:
    """The model view, where the rest of a Summary is about the file."""

    signature: str | None
    nodes: int
    parameters: int | None
    """Each variable that it reads, once."""
    flops: int | None
    """None where an input's rank is unknown, as the little that could be counted would mislead."""
    ops: tuple[OpCount, ...]
    cost: Cost
    quantization: Scheme | None = None
    """Only of a format that states it."""

    @property
    def flops_formula(self) -> str | None:
        return None if self.flops is None else self.cost.flops_formula

    @property
    def flops_are_lower_bound(self) -> bool:
        return self.cost.flops_are_lower_bound


@dataclass(frozen=True, slots=True)
class Summary(Diagnosed):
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
    diagnostics: tuple[Diagnostic, ...]
    tensorflow_version: str | None = None
    trainable_parameters: int | None = None
    optimizer_parameters: int | None = None
    model: ModelSummary | None = None
    """None if its calls can't be inlined."""
    features: tuple[Feature, ...] = ()
    metadata: Mapping[str, str | None] = field(default_factory=dict)
    """By name. None for an entry that is no short text."""

    @property
    def sizes(self) -> tuple[NamedSize, ...]:
        return self.model.cost.sizes if self.model else ()


def answer(file: Program) -> Summary:
    program = as_chosen(file)
    graph, flow = program.graph, program.flows[program.selection.function]
    parts = [Part.whole(graph, flow.function)] if flow.function else needed_parts(graph, None)
    try:
        model, diagnostics = program if program.view or flow.function else file.as_view("model"), [*program.diagnostics]
    except TooLarge as error:
        model, diagnostics = None, [diagnostic("no-view", str(error))]
    variables = distinct_variables(program, flow)
    trainable, optimizer = parameters_by_role(program, flow, variables)
    described = program
    if model and model.graph.signatures and model.view and not public_signatures(graph):
        described, diagnostics = model, [*model.diagnostics]  # which has the inputs and outputs of a saved function
    inputs, outputs, folded = _terminals(described, model)
    parameters = total(variable.parameters for variable in variables)
    elements, nbytes = constant_totals(node for part in parts for node in part.nodes)
    control_edges = sum(written.startswith("^") for node in flow.body for written in node.inputs)
    devices = sorted(Counter(node.device for node in flow.body).items(), key=lambda item: (-item[1], item[0]))
    ops = count_ops(parts)
    diagnostics += parameters.diagnostics("Variables of unknown shape") + nbytes.diagnostics(
        "Constants of unknown size"
    )
    of_model = _model_summary(model, graph) if model else None
    diagnostics += [own for own in of_model.cost.diagnostics if own.code in _ABOUT_SIZES] if of_model else []
    return Summary(
        container=graph.container,
        producer=graph.producer,
        tags=graph.tags,
        signatures=tuple(signature.key for signature in graph.signatures if not signature.is_implied),
        nodes=len(flow.body),
        data_edges=sum(len(node.inputs) for node in flow.body) - control_edges,
        control_edges=control_edges,
        depth=max(flow.depths, default=0),
        functions=len(graph.functions),
        function_nodes=sum(function.size for function in graph.all_functions),
        variable_parameters=parameters.known,
        constant_elements=elements.known,
        constant_bytes=nbytes.known,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        folded=folded,
        variables=tuple(sorted(variables, key=lambda variable: (-(variable.parameters or 0), variable.name))),
        devices=tuple(DeviceCount(name or None, nodes) for name, nodes in devices),
        ops=ops,
        clusters=program.fusions or program.marks(program.entry[0] if graph.entry_function else flow).clusters,
        missing_inputs=tuple(MissingInput(flow.nodes[number].name, written) for number, written in flow.missing),
        benchmark_flags=_benchmark_flags(inputs, outputs) if graph.container == "graphdef" and not flow.name else None,
        diagnostics=(*diagnostics, *_faults(flow, ops)),
        tensorflow_version=graph.tensorflow_version,
        trainable_parameters=trainable,
        optimizer_parameters=optimizer,
        model=of_model,
        metadata={name: _short_text(content) for name, content in graph.metadata.items()},
        features=_features(model) if model else (),
    )


def _short_text(content: Tensor) -> str | None:
    found = re.fullmatch(rb"([ -~]+)\0*", bytes(content.values(_LONGEST_METADATA + 1) or ()))  # type: ignore[arg-type]
    return found[1].decode() if found and len(found[0]) <= _LONGEST_METADATA else None


def _model_summary(model: Program, file: Graph) -> ModelSummary:
    costs, ops = without_memory(model), count_ops(model.selected)
    stated = (own.key for own in model.graph.signatures if not own.is_implied)
    signature = next(stated, None) if model.view and public_signatures(file) else None
    nodes, flops = sum(row.count for row in ops), None if costs.open_input else costs.flops
    scheme = scheme_of(model) if container_of(file).states_quantization else None
    return ModelSummary(signature, nodes, costs.variable_parameters, flops, ops, costs, scheme)


def _features(model: Program) -> tuple[Feature, ...]:
    flows = (model.flows.of(part.function) for part in model.selected)
    return tuple(dict.fromkeys(feature for flow in flows for feature in find_features(flow)))


def _terminals(program: Program, model: Program | None) -> tuple[list[Terminal], list[Terminal], dict[str, int]]:
    """The inputs, the outputs, and the counts of auxiliary nodes."""
    flow = program.flows[program.selection.function]
    signatures = [program.needed.signature] if program.needed else public_signatures(program.graph)
    signatures = list(program.graph.signatures) if program.view else signatures
    inputs = [_declared(flow, own.key, tensor) for own in signatures for tensor in own.inputs if not flow.function]
    outputs = [_declared(flow, own.key, tensor) for own in signatures for tensor in own.outputs if not flow.function]
    roles: Mapping[int, str] = {}
    if not outputs or (not inputs and not container_of(flow.graph).is_for_tensorflow):  # whose converter may omit them
        roles, fed, fetched, _ = program.endpoints(flow)
        inputs = inputs or [_guessed(flow, endpoint) for endpoint in fed]
        outputs = outputs or [_guessed(flow, endpoint) for endpoint in fetched]
    is_small = sum(len(nodes) for _, nodes in program.graph.bodies()) <= _FEW_NODES

    def with_dims(terminal: Terminal) -> Terminal:
        """The model's shapes are inferred anyway. Those of a large file are not worth the wait."""
        if terminal.shape is not None and None not in terminal.shape and not program.shape_options.sets_inputs:
            return replace(terminal, dims=terminal.shape)
        of_model = model and terminal.signature in (None, *(own.key for own in model.graph.signatures))
        dims = _inferred_dims(model, terminal) if model and of_model else None
        dims = _inferred_dims(program, terminal) if dims is None and is_small else dims
        dims = _merged(terminal.shape, dims, prefers_stated=not program.shape_options.sets_inputs)
        return replace(terminal, shape=to_dims(dims), dims=dims)

    inputs, outputs = ([_as_stated(flow, with_dims(own)) for own in side] for side in (inputs, outputs))
    return inputs, outputs, dict(sorted(Counter(roles.values()).items()))


def _as_stated(flow: Dataflow, terminal: Terminal) -> Terminal:
    kind = flow.stated_type(flow.resolve(terminal.name))
    return replace(terminal, name=kind.name or terminal.name, quantization=kind.quantization) if kind else terminal


def _declared(flow: Dataflow, signature: str, tensor: SignatureTensor) -> Terminal:
    number = flow.index.get(TensorRef.parse(tensor.name).node)
    op = None if number is None else flow.nodes[number].op
    return Terminal(tensor.name, op, tensor.dtype, tensor.shape, "in the signature", signature, tensor.key)


def _guessed(flow: Dataflow, endpoint: Endpoint) -> Terminal:
    number, port, reason = endpoint
    dtype, shape = flow.output_dtype((number, port)).name, recorded_dims(flow, number, port)
    return Terminal(flow.tensor_name((number, port)), flow.nodes[number].op, dtype, shape, reason)


def _inferred_dims(program: Program, terminal: Terminal) -> Formulas:
    flow = program.flows[program.selection.function]
    output = flow.resolve(terminal.name)
    return program.shapes.body_of(flow.function).dims(output) if output else None


def _merged(stated: Dims, inferred: Formulas, *, prefers_stated: bool) -> Formulas:
    if stated is None or inferred is None or not prefers_stated:
        return stated if inferred is None else inferred
    if len(stated) != len(inferred):
        return stated
    return tuple(own if size is None else size for size, own in zip(stated, inferred, strict=True))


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


def _faults(flow: Dataflow, ops: tuple[OpCount, ...]) -> Iterator[Diagnostic]:
    if flow.repeated_names:
        yield diagnostic("repeated-names", len(flow.repeated_names))
    if flow.missing:
        yield diagnostic("missing-inputs", len(flow.missing), flow.missing[0][1])
    unknown = [row.op or "(none)" for row in ops if flow.catalog.spec(row.op) is None]
    if unknown and container_of(flow.graph).holds_graph_def:
        yield diagnostic("unknown-ops", unknown)
    if flow.cycles:
        yield diagnostic("cycle", flow.nodes[flow.cycles[0][0]].name)


def report(answer: Summary) -> Report:
    has_signature = any(row.signature for row in answer.outputs)
    placed_by_saver = 1 if answer.container == "savedmodel" else 0  # TensorFlow puts one constant on the CPU
    is_placed = sum(row.nodes for row in answer.devices if row.device) > placed_by_saver
    devices = [Column("device", missing="(none)"), NODES]
    variables = [NAME, OP._replace(readers="programs"), FUNCTION, DTYPE, SHAPE, Column("parameters", "count")]
    features = [NAME, DTYPE, SHAPE, Column("kind"), Column("required")]
    model_ops = ops_table((answer.model or answer).ops)._replace(
        key="model_ops", title="Ops", screen_rows=6, is_fact=True
    )
    tables = [
        _terminal_table("inputs", "Inputs", answer.inputs),
        Table("features", "Features of each tf.Example", features, answer.features, 8),
        _terminal_table("outputs", "Outputs" if has_signature else "Likely outputs", answer.outputs),
        sizes_table(answer.sizes),
        model_ops,
        Table(
            "variables",
            f"Largest {CONTAINERS[answer.container].weights_title.lower()}",
            variables,
            answer.variables,
            3,
            totals=["parameters"],
        ),
        Table("devices", "Devices" if is_placed else None, devices, answer.devices, 4, totals=["nodes"]),
        ops_table(answer.ops)._replace(title=None),
        Table("clusters", None, [NAME, Column("kind"), Column("size", "count")], answer.clusters),
        Table("missing_inputs", "Missing inputs", [Column("node"), Column("input")], answer.missing_inputs, 3),
    ]
    facts = facts_of(answer, _FACTS)
    facts["model"] = answer.model and facts_of(
        answer.model, "signature nodes parameters flops flops_formula flops_are_lower_bound"
    )
    scheme = answer.model and answer.model.quantization
    facts["quantization"] = scheme and {"scheme": scheme.name, "integer_share": scheme.integer_share}
    return Report("summary", facts, _model_lines(answer), tables, answer.diagnostics, footer=_file_lines(answer))


def _terminal_table(key: str, title: str, rows: Sequence[Terminal]) -> Table:
    is_declared = all(row.signature for row in rows)
    columns = [
        *(Column(key, missing="", optional=True) for key in ("signature", "key")),
        *(NAME, OP, DTYPE, *SHAPE_AND_DIMS, *QUANTIZATION_COLUMNS),
        Column("reason", readers="programs" if is_declared else "all"),
    ]
    return Table(key, title, columns, rows, 12 if is_declared else 5, when_empty="None found.")


def _model_lines(answer: Summary) -> list[tuple[str, str]]:
    model = answer.model
    if model is None:
        return []
    parameters = parameters_prefix(model.cost) + words.count(model.parameters)
    if model.parameters == 0:
        parameters = _no_parameters(answer, model.cost)
    flops = flops_lines(model.cost)
    if model.cost.open_input:
        flops = [("FLOPs", f"unknown, as {model.cost.open_input} has an unknown rank")]
    scheme = [("Quantization", model.quantization.in_words())] if model.quantization else []
    name = f"{model.signature}, " if model.signature else ""
    size = words.counted(model.nodes, CONTAINERS[answer.container].operator_title)
    return [("Model", name + size), ("Parameters", parameters), *flops, *scheme]


def _no_parameters(answer: Summary, cost: Cost) -> str:
    if CONTAINERS[answer.container].weights_title == "Weights":
        opaque = [row.op for row in cost.uncounted if row.reason == UNKNOWN_OP]
        return f"none, unless they are inside {opaque[0]}" if opaque else "none"
    elements = cost.constant_elements
    return f"none in variables; {words.counted(elements, 'element')} in constants" if elements else "0"


def _file_lines(answer: Summary) -> list[tuple[str, str]]:
    counted = words.counted
    kind = [CONTAINERS[answer.container].title]
    kind += [f"written by TensorFlow {answer.tensorflow_version}"] if answer.tensorflow_version else []
    kind += [f"producer {answer.producer}"] if answer.producer else []
    kind += [f"tagged {','.join(answer.tags)}"] if answer.tags else []
    edges = f"{counted(answer.data_edges, 'data edge')}, {counted(answer.control_edges, 'control edge')}"
    variables = f"{len(answer.variables):,}, with {counted(answer.variable_parameters, 'parameter')}"
    if answer.trainable_parameters is not None:
        variables += f": {answer.trainable_parameters:,} trainable"
        variables += f", {answer.optimizer_parameters:,} of optimizer state" if answer.optimizer_parameters else ""
    fusions = sum(cluster.kind == "fusion" for cluster in answer.clusters)
    how_many = counted(fusions, "fusion") if fusions else f"{len(answer.clusters):,} recorded"
    clustered = counted(sum(cluster.size for cluster in answer.clusters), "node")
    lines = {
        "File": ", ".join(kind),
        "Signatures": ", ".join(answer.signatures),
        "Metadata": ", ".join(f"{name} {text or ''}".strip() for name, text in answer.metadata.items()),
        "Graph": f"{counted(answer.nodes, 'node')}, {edges}, depth {answer.depth:,}",
        "Functions": answer.functions and f"{answer.functions:,}, with {counted(answer.function_nodes, 'node')}",
        CONTAINERS[answer.container].weights_title: answer.variables and variables,
        "Constants": f"{counted(answer.constant_elements, 'element')}, {words.size(answer.constant_bytes)}",
        "Clusters": answer.clusters and f"{how_many}, with {clustered}",
        "Not outputs": ", ".join(counted(number, f"{kind} node") for kind, number in answer.folded.items()),
    }
    return [(label, str(text)) for label, text in lines.items() if text]
