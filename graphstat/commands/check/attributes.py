"""Each node's op and attrs against the op's signature."""

from collections import defaultdict
from collections.abc import Iterator

from graphstat.commands.findings import Finding, finding
from graphstat.errors import shorten
from graphstat.formats.containers import container_of
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import AttrRef, AttrValue, FunctionRef, text
from graphstat.ir.dtypes import DType
from graphstat.ir.op import AttrSpec
from graphstat.ir.shape import Shape
from graphstat.ir.tensor import Tensor
from graphstat.ops.ops import item_kind, op_spec

_KINDS = {bytes: "string", int: "int", float: "float", bool: "bool", DType: "type"}
_KINDS |= {Shape: "shape", Tensor: "tensor", FunctionRef: "func"}


def attributes(flow: Dataflow) -> Iterator[Finding]:
    for number, faults in enumerate(flow.per_operation(_faults)[: len(flow.body)]):
        for code, message in faults:
            yield finding(code, flow, number, message)


def unknown_ops(flow: Dataflow) -> Iterator[Finding]:
    """One finding for each op, at its first node."""
    uses = defaultdict(list)
    for number, node in enumerate(flow.nodes):
        is_of_its_runtime = not container_of(flow.graph).is_for_tensorflow and flow.operations[number].spec
        if op_spec(node.op) is None and node.op not in flow.graph.function_by_name and not is_of_its_runtime:
            uses[node.op].append(number)
    for number in uses.pop("", ()):
        yield finding("missing-op", flow, number, "It has no op.")
    for op, (first, *others) in uses.items():
        if op.startswith("__inference_"):
            yield finding("missing-function", flow, first, f"It calls {shorten(op)}, which the file lacks.")
        else:
            more = f" {len(others):,} more nodes here use it." if others else ""
            yield finding("unknown-op", flow, first, f"TensorFlow 2.22 has no op {shorten(op)}.{more}")


def _faults(flow: Dataflow, number: int) -> list[tuple[str, str]]:
    """A code and a message for each."""
    node, spec, producer = flow.nodes[number], flow.operations[number].spec, flow.graph.producer or 0
    if spec is None or not (container_of(flow.graph).is_for_tensorflow or op_spec(node.op)):
        return []
    faults = []
    if spec.removed_in is not None and producer >= spec.removed_in:
        message = f"{node.op} was removed in GraphDef version {spec.removed_in}, and this is {producer}."
        faults.append(("removed-op", message))
    # The ops that only TensorFlow's optimizer makes gain attrs from one version to the next.
    if_missing = "older-internal-op" if node.op.startswith(("_Fused", "_Mkl", "_Xla")) else "missing-attr"
    for attr in spec.attrs:
        if attr.name not in node.attrs and attr.name not in spec.defaults:
            faults.append((if_missing, f"{node.op} needs the attr {shorten(attr.name)}, of kind {shorten(attr.kind)}."))
        elif attr.name in node.attrs and (problem := _problem(attr, node.attrs[attr.name])):
            faults.append(("invalid-attr", f"Its attr {shorten(attr.name)} {problem}."))
    for keys in (("_handle_shapes", "_handle_dtypes"), ("output_shapes", "output_types")):
        shapes, dtypes = map(node.attrs.get, keys)
        if isinstance(shapes, tuple) and isinstance(dtypes, tuple) and len(shapes) != len(dtypes):
            faults.append(("malformed-attr", f"Its {' and its '.join(keys)} differ in length."))
    known = {attr.name for attr in spec.attrs}
    if unknown := sorted(key for key in node.attrs if key not in known and not key.startswith("_")):
        faults.append(("unknown-attr", f"{shorten(node.op)} has no attr {shorten(', '.join(unknown))}."))
    return faults


def _problem(attr: AttrSpec, value: AttrValue) -> str | None:
    if isinstance(value, AttrRef):
        return None
    is_list = attr.kind.startswith("list")
    items = value if isinstance(value, tuple) else () if value is None and is_list else (value,)
    has_wrong_item = any(_KINDS.get(type(item)) != item_kind(attr.kind) for item in items)
    if has_wrong_item or (is_list and value is not None) != isinstance(value, tuple):
        return f"must be of kind {shorten(attr.kind)}"
    if attr.minimum is not None and (value if isinstance(value, int) else len(items)) < attr.minimum:
        return f"must {'have a length of' if is_list else 'be'} at least {attr.minimum}"
    for item in items:
        if isinstance(item, DType) and item.is_ref:
            return "can't be a reference type"
        if isinstance(item, DType) and item.name is None:
            return "is no dtype that TensorFlow 2.22 has"
        if attr.allowed and item not in attr.allowed:
            return f"is {shorten(_spelled(item))}, and must be one of {', '.join(map(_spelled, attr.allowed))}"
    return None


def _spelled(value: AttrValue) -> str:
    return str(value.name if isinstance(value, DType) else text(value))
