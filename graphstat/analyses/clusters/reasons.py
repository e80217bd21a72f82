"""Why a node stays out of clusters, or two nodes stay apart. The codes are stable, and docs/xla.md lists them."""

from enum import StrEnum
from typing import NamedTuple, Self


class Reason(StrEnum):
    label: str
    advice: str

    def __new__(cls, code: str, label: str = "", advice: str = "") -> Self:
        reason = str.__new__(cls, code)
        reason._value_, reason.label, reason.advice = code, label, advice
        return reason

    # A node that can't be in any cluster.
    BOUNDARY = "graph-boundary", "an input or output of the graph"
    VARIABLE = "variable", "holds a variable"
    CONTROL_FLOW = (
        "control-flow",
        "Switch/Merge control flow",
        "XLA compiles If and While whole: try tf.function(jit_compile=True).",
    )
    UNKNOWN_OP = "unknown-op", "not an op of TensorFlow 2.22", "Move it to the start or the end of the model."
    NO_KERNEL = (
        "no-xla-kernel",
        "no XLA kernel",
        "Replace it with ops that XLA compiles, or move it to the start or the end of the model.",
    )
    UNSUPPORTED_TYPE = "unsupported-type", "no XLA kernel for its types", "Use a numeric type that XLA supports."
    REF_VARIABLE = "ref-variable", "uses a reference variable", "Use resource variables."
    UNCOMPILABLE_FUNCTION = (
        "uncompilable-function",
        "calls a function that can't be compiled whole",
        "TensorFlow often inlines such a call first. Look inside with --function.",
    )
    RESOURCE_IN_FUNCTION = "resource-in-function", "uses a resource inside a called function"
    OPTED_OUT = "xla-compile-false", "has _XlaCompile=false", "Remove the jit_scope(False) around it."
    ON_CPU = (
        "cpu-not-enabled",
        "on a CPU",
        "Place it on the GPU, or set --tf_xla_cpu_global_jit (graphstat's --target cpu).",
    )
    UNSUPPORTED_DEVICE = "unsupported-device", "on a device that isn't auto-clustered", "Place it on a GPU."
    STATEFUL_RANDOM = "stateful-random", "a stateful random op", "Use the tf.random.stateless_* ops."
    ASSERTION = "assertion", "a check that XLA would drop", "Remove it, or move it to the end of the model."
    EXCLUDED = "excluded-op", "left out of auto-clustering", "tf.function(jit_compile=True) does compile it."
    VARIANT = "variant", "takes or gives a variant", "tf.function(jit_compile=True) compiles TensorLists."
    STACK_OR_ARRAY = "stack-or-array", "a Stack or TensorArray op", "Try tf.function(jit_compile=True)."
    SHARED_BUFFER = "scoped-allocator", "shares a buffer with other ops"
    MUST_BE_CONSTANT = (
        "must-be-constant",
        "stateful, but XLA needs its value to compile",
        "Pass that value as a constant, not from a variable.",
    )
    LOOP_PIVOT = "loop-pivot", "starts each turn of a loop"
    TPU_GRAPH = "tpu-graph", "in a graph that runs a TPU program"
    INTERDEPENDENT_LOOPS = (
        "tangled-loops",
        "in a graph whose loops depend on each other",
        "Give each loop its own frame_name.",
    )

    IN_FAILING_FUNCTION = (
        "in-uncompilable-function",
        "in a function that has jit_compile=True and can't compile",
        "Change that part, or remove jit_compile=True. graphstat check --for xla lists every cause, with what to do.",
    )
    MUST_COMPILE = "must-compile", "compiled whole and by itself, as jit_compile=True asks"

    # A node that could be, but isn't.
    TOO_SMALL = "too-small", "its group is too small", "Lower --tf_xla_min_cluster_size (graphstat's --min-size)."
    LARGE_CONSTANT = "large-constant", "a large constant that is also used outside its cluster"
    FILL = "fill-used-outside", "a Fill that is used only outside its cluster"
    HOST_COPY = "host-copy", "taken out to save a device-to-host copy"
    RECOMPILATION = "avoids-recompilation", "taken out so that XLA recompiles less"
    SHAPE_ONLY = "shape-of-input", "taken out, as it only measures an input of its cluster"

    # Two groups.
    CYCLE = "cycle", "joining them would make a cycle", "Remove or move what runs between them."
    DEADNESS = "deadness", "they run under different conditions", CONTROL_FLOW[2]
    DEVICES = "different-devices", "they are on different devices", "Place them on one device."
    SCOPES = "different-scopes", "they are in different XLA scopes"
    CROSS_DEVICE = (
        "cross-device-input",
        "the first would have to wait for another device",
        "Compute that input on the same device.",
    )
    RESOURCE_ORDER = (
        "resource-order",
        "one reads a variable after the other writes one",
        "Read variables before writing any.",
    )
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
