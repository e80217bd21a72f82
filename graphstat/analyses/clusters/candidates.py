"""The first step of marking: excludes each node that can't be in any cluster, for its op, its edges or its callees."""

from collections.abc import Iterator
from functools import cache, partial

from graphstat.analyses.clusters.constant_inputs import ConstantInputs
from graphstat.analyses.clusters.devices import Device
from graphstat.analyses.clusters.prediction import Prediction
from graphstat.analyses.clusters.reasons import Exclusion, Reason
from graphstat.errors import shorten
from graphstat.graph.calls import Call, Dataflows, calls, is_plain_call, runs_functions
from graphstat.graph.dataflow import Dataflow
from graphstat.graph.invariants import MAX_CALL_DEPTH
from graphstat.ir.attrs import FunctionRef, dtype_name, one
from graphstat.ir.graph import Graph, Node
from graphstat.ops import families
from graphstat.ops.families import CONSTANTS, IDENTITIES, SWITCHES
from graphstat.ops.kernels import find_kernel, kernels, unmet_in_words, xla_facts
from graphstat.ops.ports import Operation

_TPU_PROGRAMS = ("TPUExecute", "TPUExecuteAndUpdateVariables")
_RANDOM = "RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal RandomShuffle Multinomial"
_SLOW = "Svd SelfAdjointEigV2 Qr MatrixInverse MatrixSolve ResizeBilinearGrad NonMaxSuppressionV3 NonMaxSuppressionV4"
# Ops that have an XLA kernel, and are excluded all the same.
_EXCLUDED = {
    **dict.fromkeys(_RANDOM.split(), Exclusion(Reason.STATEFUL_RANDOM)),
    **dict.fromkeys(("Assert", "CheckNumerics"), Exclusion(Reason.ASSERTION)),
    **dict.fromkeys(_SLOW.split(), Exclusion(Reason.EXCLUDED, "XLA's version is slower")),
    **dict.fromkeys(("Unique", "CollectiveReduceV2"), Exclusion(Reason.EXCLUDED)),
    "ControlTrigger": Exclusion(Reason.CONTROL_FLOW),
}
# Ops that have none, where there is more to say than that.
_WITHOUT_KERNEL = {
    **dict.fromkeys(families.PLACEHOLDERS | {"_Recv", "_HostRecv", "_Send", "_HostSend"}, Reason.BOUNDARY),
    **dict.fromkeys(families.VARIABLES, Reason.VARIABLE),
    **dict.fromkeys(families.V1_CONTROL_FLOW, Reason.CONTROL_FLOW),
}


def find_candidates(flows: Dataflows, prediction: Prediction, devices: list[Device]) -> list[int]:
    """Every other node gets its exclusion. Of several, that which moving the node wouldn't cure comes first."""
    flow = prediction.flow
    compilability = Compilability(flows)
    for_edges = dict(_excluded_for_edges(flows, flow))
    tpu_programs = [flow.nodes[number].name for number in flow.numbers_of(_TPU_PROGRAMS)]
    for_tpu = Exclusion(Reason.TPU_GRAPH, evidence=(tpu_programs[0],)) if tpu_programs else None

    @cache
    def for_op(operation: Operation, device_kind: str) -> Exclusion | None:
        if _flags(flows.graph, operation.node, "_XlaCompile")[:1] == [False]:
            return Exclusion(Reason.OPTED_OUT)
        if device_kind not in ("CPU", "GPU"):
            return Exclusion(Reason.UNSUPPORTED_DEVICE, shorten(device_kind))
        return compilability.exclusion(operation, device_kind)

    candidates = []
    for number, (node, operation, device) in enumerate(zip(flow.nodes, flow.operations, devices, strict=True)):
        exclusion = for_op(operation, device.kind) or for_edges.get(number)
        is_off_target = device.kind == "CPU" and prediction.target != "cpu"
        if exclusion is None and is_off_target and not is_requested(flows.graph, node):
            exclusion = Exclusion(Reason.ON_CPU, "" if node.device else "it has no GPU kernel for its types")
        if (exclusion := exclusion or for_tpu) and node.name not in prediction.compilable:
            prediction.exclusions[node.name] = exclusion
        else:
            candidates.append(number)
    return candidates


def _excluded_for_edges(flows: Dataflows, flow: Dataflow) -> Iterator[tuple[int, Exclusion]]:
    """Of two for one node, the later counts."""
    for number in flow.numbers_of(CONSTANTS):
        for source in flow.controls[number]:
            if _is_loop_pivot(flow, source):
                yield source, Exclusion(Reason.LOOP_PIVOT)
    for number, consumer in ConstantInputs(flows).needed(flow).items():
        spec, name = flow.operations[number].spec, flow.nodes[consumer].name
        if spec and spec.is_stateful:
            yield number, Exclusion(Reason.MUST_BE_CONSTANT, f"it is needed by {shorten(name)}", (name,))
    for number in flow.numbers_of(IDENTITIES):
        if variable := ref_source(flow, number):
            yield number, Exclusion(Reason.REF_VARIABLE, evidence=(variable.name,))


def is_requested(graph: Graph, node: Node) -> bool:
    """Whether the user asked for XLA here, as with a jit_scope or jit_compile."""
    return True in _flags(graph, node, "_XlaCompile") or True in _flags(graph, node, "_XlaMustCompile")


def _flags(graph: Graph, node: Node, key: str) -> list[bool]:
    """The node's own value, then that of the function that is its op."""
    holders = (node, graph.function_by_name.get(node.op))
    values = [one(holder.attrs.get(key), bool) for holder in holders if holder]
    return [value for value in values if value is not None]


def _is_loop_pivot(flow: Dataflow, number: int) -> bool:
    """An Identity of the output of a loop's Switch that leads into the body."""
    if flow.nodes[number].op not in IDENTITIES:
        return False
    switches = [source for source, port in flow.data_inputs(number) if flow.nodes[source].op in SWITCHES and port == 1]
    selectors = [output for switch in switches for output in flow.inputs[switch][1:2] if output]
    return any(flow.nodes[source].op == "LoopCond" for source, _ in selectors)


class Compilability:
    def __init__(self, flows: Dataflows) -> None:
        self._flows = flows
        self._of_op = cache(partial(_of_op, flows.graph))
        self._of_bodies: dict[tuple[Dataflow, str, int], Exclusion | None] = {}

    def exclusion(self, operation: Operation, device_kind: str, depth: int = 1) -> Exclusion | None:
        """`depth` is 1 for a node of the graph that is clustered, and one more inside each call."""
        node = operation.node
        if depth == 1 and node.op in families.ARGUMENTS | families.RETURNS:
            return Exclusion(Reason.BOUNDARY)
        if exclusion := self._of_op(operation, f"XLA_{device_kind}_JIT"):
            return exclusion
        if depth > 1 and any(dtype.name == "resource" for dtype in operation.ports.inputs.dtypes or ()):
            return Exclusion(Reason.RESOURCE_IN_FUNCTION)
        if node.op == "SymbolicGradient":
            return self._of_gradient(node, device_kind, depth)
        return self._of_callees(node, device_kind, depth) if runs_functions(self._flows.graph, node) else None

    def _of_gradient(self, node: Node, device_kind: str, depth: int) -> Exclusion | None:
        """It compiles if its gradient function does. With none, the function or op itself stands for that."""
        function = one(node.attrs.get("f"), FunctionRef) or FunctionRef("", {})
        name = dict(self._flows.graph.gradients).get(function.name, function.name)
        if self._flows.catalog.spec(name) is None:
            return Exclusion(Reason.UNCOMPILABLE_FUNCTION, "the file lacks that function")
        called = Node(node.name, name, (), node.device, function.attrs)
        return self.exclusion(self._flows.catalog.operation(called), device_kind, depth)

    def _of_callees(self, node: Node, device_kind: str, depth: int) -> Exclusion | None:
        called = calls(self._flows.graph, node)
        if not called:
            return Exclusion(Reason.UNCOMPILABLE_FUNCTION, "the file lacks that function")
        if depth > MAX_CALL_DEPTH:
            return Exclusion(Reason.UNCOMPILABLE_FUNCTION, f"calls are recursive, or nested over {MAX_CALL_DEPTH} deep")
        for call in called:
            key = self._flows.called(call), device_kind, depth
            if key not in self._of_bodies:
                self._of_bodies[key] = self._of_body(call, device_kind, depth + 1)
            if self._of_bodies[key]:
                return self._of_bodies[key]
        return None

    def _of_body(self, call: Call, device_kind: str, depth: int) -> Exclusion | None:
        flow, function = self._flows.called(call), shorten(call.function.name)
        if flow.missing:
            return Exclusion(Reason.UNCOMPILABLE_FUNCTION, f"{function} has a missing input")
        outputs = [arg for arg in call.function.spec.outputs if arg.dtype]
        nodes = [*flow.nodes, *(Node(arg.name, "_Retval", (), "", {"T": arg.dtype}) for arg in outputs)]
        for number, node in enumerate(nodes):
            exclusion = self.exclusion(flow.catalog.operation(node), device_kind, depth)
            if exclusion is None and node.op == "Identity" and ref_source(flow, number):
                exclusion = Exclusion(Reason.REF_VARIABLE)
            if exclusion and exclusion.reason is Reason.UNCOMPILABLE_FUNCTION:
                return exclusion._replace(evidence=(node.name, *exclusion.evidence))
            if exclusion:
                detail = f"{function} has the {shorten(node.op)} {shorten(node.name)} ({exclusion})"
                return Exclusion(Reason.UNCOMPILABLE_FUNCTION, detail, (node.name,))
        return None


def _of_op(graph: Graph, operation: Operation, compiler: str) -> Exclusion | None:
    node = operation.node
    if operation.spec is None:
        return Exclusion(Reason.UNKNOWN_OP)
    if "_scoped_allocator" in node.attrs or "_forward_from" in node.attrs:
        return Exclusion(Reason.SHARED_BUFFER)
    if not is_plain_call(graph, node) and not find_kernel(node, compiler):
        if kernels(node.op, compiler):
            return Exclusion(Reason.UNSUPPORTED_TYPE, unmet_in_words(node, compiler))
        uses_ref = any(dtype.is_ref for dtype in operation.ports.dtypes)
        return Exclusion(_WITHOUT_KERNEL.get(node.op, Reason.REF_VARIABLE if uses_ref else Reason.NO_KERNEL))
    if node.op == "Const" and dtype_name(node.attrs.get("dtype")) == "string":
        return Exclusion(Reason.UNSUPPORTED_TYPE, "dtype=string")
    if xla_facts(node.op).resource in ("stack", "array"):
        return Exclusion(Reason.STACK_OR_ARRAY)
    if any(dtype.name == "variant" for dtype in operation.ports.dtypes):
        return Exclusion(Reason.VARIANT)
    return _EXCLUDED.get(node.op)


def ref_source(flow: Dataflow, number: int) -> Node | None:
    """A node that gives this one a reference to a variable."""
    references = (output for output in flow.data_inputs(number) if flow.output_dtype(output).is_ref)
    return next((flow.nodes[source] for source, _ in references), None)
