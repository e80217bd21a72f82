"""Whether auto-clustering lets XLA compile a node, the functions that it calls included."""

from collections.abc import Iterator

from graphstat.calls import Call, calls, runs_functions
from graphstat.dataflow import Dataflow, Dataflows
from graphstat.errors import shorten
from graphstat.model.attrs import dtype_name
from graphstat.model.graph import Node
from graphstat.registry import families
from graphstat.registry.kernels import find_kernel, kernels, plain_values, xla_facts
from graphstat.registry.ops import attr
from graphstat.xla.reasons import Reason, Verdict

MAX_CALL_DEPTH = 50

_RANDOM = "RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal RandomShuffle Multinomial"
_SLOW = "Svd SelfAdjointEigV2 Qr MatrixInverse MatrixSolve ResizeBilinearGrad NonMaxSuppressionV3 NonMaxSuppressionV4"
# Ops that have an XLA kernel, and are turned down all the same.
_TURNED_DOWN = {
    **dict.fromkeys(_RANDOM.split(), Verdict(Reason.STATEFUL_RANDOM)),
    **dict.fromkeys(("Assert", "CheckNumerics"), Verdict(Reason.ASSERTION)),
    **dict.fromkeys(_SLOW.split(), Verdict(Reason.EXCLUDED, "XLA's version is slower")),
    **dict.fromkeys(("Unique", "CollectiveReduceV2"), Verdict(Reason.EXCLUDED)),
    "ControlTrigger": Verdict(Reason.CONTROL_FLOW),
    "SymbolicGradient": Verdict(Reason.NO_KERNEL),
}
# Ops that have none, where there is more to say than that.
_WITHOUT_KERNEL = {
    **dict.fromkeys(families.PLACEHOLDERS | {"_Recv", "_HostRecv", "_Send", "_HostSend"}, Reason.BOUNDARY),
    **dict.fromkeys(families.VARIABLES, Reason.VARIABLE),
    **dict.fromkeys(families.V1_CONTROL_FLOW, Reason.CONTROL_FLOW),
}


class Compilability:
    def __init__(self, flows: Dataflows) -> None:
        self._flows = flows
        self._by_attrs: dict[tuple[str, int, str], tuple[Verdict | None, Node]] = {}
        self._by_body: dict[tuple[Dataflow, str, int], Verdict | None] = {}

    def objection(self, node: Node, device_kind: str, depth: int = 1) -> Verdict | None:
        if depth == 1 and node.op in families.ARGUMENTS | families.RETURNS:
            return Verdict(Reason.BOUNDARY)
        key = node.op, id(node.attrs), device_kind
        if key not in self._by_attrs:  # the entry keeps the node, and so that id, alive
            self._by_attrs[key] = self._to_op(node, f"XLA_{device_kind}_JIT"), node
        verdict = self._by_attrs[key][0]
        if verdict is None and depth > 1 and self._takes_resource(node):
            return Verdict(Reason.RESOURCE_IN_FUNCTION)
        if verdict is None and runs_functions(self._flows.graph, node):
            return next(filter(None, self._to_callees(node, device_kind, depth)), None)
        return verdict

    def _to_op(self, node: Node, compiler: str) -> Verdict | None:
        catalog = self._flows.catalog
        if catalog.spec(node.op) is None:
            return Verdict(Reason.UNKNOWN_OP)
        if "_scoped_allocator" in node.attrs or "_forward_from" in node.attrs:
            return Verdict(Reason.SHARED_BUFFER)
        dtypes = [dtype for side in catalog.ports(node) for dtype in side.dtypes or ()]
        is_call = node.op in families.PARTITIONED_CALLS or node.op in self._flows.graph.function_by_name
        if not is_call and not kernels(node.op, compiler):
            uses_ref = any(dtype.is_ref for dtype in dtypes)
            return Verdict(_WITHOUT_KERNEL.get(node.op, Reason.REF_VARIABLE if uses_ref else Reason.NO_KERNEL))
        if not is_call and not find_kernel(node, compiler):
            unmet = min((kernel.unmet(node) for kernel in kernels(node.op, compiler)), key=len)
            values = (f"{key}={','.join(map(str, dict.fromkeys(plain_values(attr(node, key)))))}" for key in unmet)
            return Verdict(Reason.UNSUPPORTED_TYPE, ", ".join(values))
        if node.op == "Const" and dtype_name(node.attrs.get("dtype")) == "string":
            return Verdict(Reason.UNSUPPORTED_TYPE, "dtype=string")
        if xla_facts(node.op).resource in ("stack", "array"):
            return Verdict(Reason.STACK_OR_ARRAY)
        if any(dtype.name == "variant" for dtype in dtypes):
            return Verdict(Reason.VARIANT)
        return _TURNED_DOWN.get(node.op)

    def _takes_resource(self, node: Node) -> bool:
        return any(dtype.name == "resource" for dtype in self._flows.catalog.ports(node).inputs.dtypes or ())

    def _to_callees(self, node: Node, device_kind: str, depth: int) -> Iterator[Verdict | None]:
        called = calls(self._flows.graph, node)
        if not called:
            yield Verdict(Reason.UNCOMPILABLE_FUNCTION, "the file lacks that function")
        if depth > MAX_CALL_DEPTH:
            yield Verdict(Reason.UNCOMPILABLE_FUNCTION, f"calls are recursive, or nested over {MAX_CALL_DEPTH} deep")
        for call in called:
            key = self._flows.called(call), device_kind, depth
            if key not in self._by_body:
                self._by_body[key] = self._to_body(call, device_kind, depth + 1)
            yield self._by_body[key]

    def _to_body(self, call: Call, device_kind: str, depth: int) -> Verdict | None:
        flow = self._flows.called(call)
        if flow.missing:
            return Verdict(Reason.UNCOMPILABLE_FUNCTION, f"{shorten(call.function.name)} has a missing input")
        results = [
            Node(arg.name, "_Retval", (), "", {"T": arg.dtype}) for arg in call.function.spec.outputs if arg.dtype
        ]
        for number, node in enumerate([*flow.nodes, *results]):
            verdict = self.objection(node, device_kind, depth)
            if verdict is None and node.op == "Identity" and _reads_ref(flow, number):
                verdict = Verdict(Reason.REF_VARIABLE)
            if verdict and verdict.reason is Reason.UNCOMPILABLE_FUNCTION:
                return verdict._replace(evidence=(node.name, *verdict.evidence))
            if verdict:
                detail = f"{shorten(call.function.name)} has the {shorten(node.op)} {shorten(node.name)} ({verdict})"
                return Verdict(Reason.UNCOMPILABLE_FUNCTION, detail, (node.name,))
        return None


def _reads_ref(flow: Dataflow, number: int) -> bool:
    sources = (flow.output_dtypes(output[0])[output[1] or 0 :][:1] for output in flow.inputs[number] if output)
    return any(dtype.is_ref for dtypes in sources for dtype in dtypes)
