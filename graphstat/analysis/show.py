"""Everything about one node."""

from dataclasses import dataclass

from graphstat.checks.findings import shape_findings
from graphstat.dataflow import Dataflows, Output
from graphstat.entry import find_node, narrow
from graphstat.model.attrs import Attrs
from graphstat.model.graph import Graph
from graphstat.model.shape import Dims
from graphstat.shapes.infer import Inference
from graphstat.shapes.sizes import plain
from graphstat.xla.recorded import recorded_cluster_of


@dataclass(frozen=True, slots=True)
class Link:
    """An input, an output or a consumer."""

    name: str
    """A tensor; for a consumer or a control input, a node."""
    op: str | None
    """None for an input that names no node."""
    edge: str
    """`data` or `control`."""
    dtype: str | None = None
    shape: Dims = None
    reads: str | None = None
    """The tensor that a consumer reads."""


@dataclass(frozen=True, slots=True)
class NodeDetail:
    name: str
    op: str
    function: str | None
    device: str | None
    cluster: str | None
    """As the file records it."""
    inputs: tuple[Link, ...]
    outputs: tuple[Link, ...]
    consumers: tuple[Link, ...]
    attrs: Attrs
    defaults: Attrs
    """The attrs that the node leaves at their op's default."""
    notes: tuple[str, ...]


def show_node(graph: Graph, node: str, *, function: str | None = None, signature: str | None = None) -> NodeDetail:
    flows = Dataflows(narrow(graph, signature))
    flow, number = find_node(flows, node, function)
    own = flow.nodes[number]
    body = Inference(flows).body_of(flow.function)

    def link(name: str, op: str | None, output: Output | None, reads: str | None = None) -> Link:
        dtypes = flow.output_dtypes(output[0])[output[1] :] if output and output[1] is not None else ()
        return Link(name, op, "data", dtypes[0].name if dtypes else None, plain(body.fact(output).shape), reads)

    data, controls = flow.input_names(number)
    inputs = [
        link(name, flow.nodes[o[0]].op if o else None, o) for name, o in zip(data, flow.inputs[number], strict=True)
    ]
    inputs += [
        Link(name, flow.nodes[flow.index[name]].op if name in flow.index else None, "control") for name in controls
    ]
    consumers = []
    for reader, slot in flow.readers[number]:
        output = flow.inputs[reader][slot] or (number, None)
        consumers.append(link(flow.nodes[reader].name, flow.nodes[reader].op, output, flow.tensor_name(output)))
    consumers += [
        Link(n.name, n.op, "control") for n, waits in zip(flow.nodes, flow.controls, strict=True) if number in waits
    ]
    spec = flows.catalog.spec(own.op)
    notes = [finding.message for finding in shape_findings([body], [number])]
    returned = [flow.tensor_name(output) for output in flow.returns if output and output[0] == number]
    notes += [f"The function returns {', '.join(returned)}."] if returned else []
    return NodeDetail(
        name=own.name,
        op=own.op,
        function=flow.name,
        device=own.device or None,
        cluster=recorded_cluster_of(flow).get(own.name),
        inputs=tuple(inputs),
        outputs=tuple(
            link(f"{own.name}:{port}", own.op, (number, port)) for port in range(len(flow.output_dtypes(number)))
        ),
        consumers=tuple(consumers),
        attrs=dict(sorted(own.attrs.items())),
        defaults={key: value for key, value in sorted(spec.defaults.items() if spec else ()) if key not in own.attrs},
        notes=tuple(notes),
    )
