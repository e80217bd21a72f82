"""Why a node stays out of clusters, or two nodes stay apart. The codes are stable, and docs/xla.md lists them."""

from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

from graphstat.ops.remedies import remedy


class Reason(StrEnum):
    label: str
    hint: str
    """Where to look next."""

    def __new__(cls, code: str, label: str = "", hint: str = "") -> Self:
        reason = str.__new__(cls, code)
        reason._value_, reason.label, reason.hint = code, label, hint
        return reason

    @cached_property
    def advice(self) -> str:
        return " ".join(filter(None, [remedy("clusters", self.value), self.hint]))

    # A node that can't be in any cluster.
    BOUNDARY = "graph-boundary", "an input or output of the graph"
    VARIABLE = "variable", "holds a variable"
    CONTROL_FLOW = "control-flow", "Switch/Merge control flow"
    UNKNOWN_OP = "unknown-op", "not an op of TensorFlow 2.22"
    NO_KERNEL = "no-xla-kernel", "no XLA kernel", "graphstat check FILE --for xla has the remedies for each op."
    UNSUPPORTED_TYPE = "unsupported-type", "no XLA kernel for its types"
    REF_VARIABLE = "ref-variable", "uses a reference variable"
    UNCOMPILABLE_FUNCTION = (
        "uncompilable-function",
        "calls a function that can't be compiled whole",
        "TensorFlow often inlines such a call first. Look inside with --function.",
    )
    RESOURCE_IN_FUNCTION = "resource-in-function", "uses a resource inside a called function"
    OPTED_OUT = "xla-compile-false", "has _XlaCompile=false"
    ON_CPU = "cpu-not-enabled", "on a CPU"
    UNSUPPORTED_DEVICE = "unsupported-device", "on a device that isn't auto-clustered"
    STATEFUL_RANDOM = "stateful-random", "a stateful random op"
    ASSERTION = "assertion", "a check that XLA would drop"
    EXCLUDED = "excluded-op", "left out of auto-clustering"
    VARIANT = "variant", "takes or gives a variant"
    STACK_OR_ARRAY = "stack-or-array", "a Stack or TensorArray op"
    SHARED_BUFFER = "scoped-allocator", "shares a buffer with other ops"
    MUST_BE_CONSTANT = "must-be-constant", "stateful, but XLA needs its value to compile"
    LOOP_PIVOT = "loop-pivot", "starts each turn of a loop"
    TPU_GRAPH = "tpu-graph", "in a graph that runs a TPU program"
    INTERDEPENDENT_LOOPS = "tangled-loops", "in a graph whose loops depend on each other"

    IN_FAILING_FUNCTION = (
        "in-uncompilable-function",
        "in a function that has jit_compile=True and can't compile",
        "graphstat check --for xla lists every cause.",
    )
    MUST_COMPILE = "must-compile", "compiled whole and by itself, as jit_compile=True asks"

    # A node that could be, but isn't.
    TOO_SMALL = "too-small", "its group is too small"
    LARGE_CONSTANT = "large-constant", "a large constant that is also used outside its cluster"
    FILL = "fill-used-outside", "a Fill that is used only outside its cluster"
    HOST_COPY = "host-copy", "taken out to save a device-to-host copy"
    RECOMPILATION = "avoids-recompilation", "taken out so that XLA recompiles less"
    SHAPE_ONLY = "shape-of-input", "taken out, as it only measures an input of its cluster"

    # Two groups.
    CYCLE = "cycle", "joining them would make a cycle"
    DEADNESS = "deadness", "they run under different conditions"
    DEVICES = "different-devices", "they are on different devices"
    SCOPES = "different-scopes", "they are in different XLA scopes"
    CROSS_DEVICE = "cross-device-input", "the first would have to wait for another device"
    RESOURCE_ORDER = "resource-order", "one reads a variable after the other writes one"
    UNCONNECTED = "unconnected", "no edge joins them, and XLA joins nodes only along edges"

    # No obstacle.
    CLUSTERED = "clustered", "in a cluster"
    SAME_CLUSTER = "same-cluster", "in the same cluster"
    DIFFERS = "prediction-differs", "the prediction doesn't explain the file's marks"


class Exclusion(NamedTuple):
    """Why one node is in no cluster."""

    reason: Reason
    detail: str = ""
    evidence: tuple[str, ...] = ()
    """The other nodes involved."""
    own_advice: str = ""

    @property
    def advice(self) -> str:
        return self.own_advice or self.reason.advice

    def __str__(self) -> str:
        return f"{self.reason.label}: {self.detail}" if self.detail else self.reason.label
