"""Something that is wrong with a graph. The codes are stable, and docs/check.md lists them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from graphstat.graph.dataflow import Dataflow
from graphstat.ir.graph import Origin
from graphstat.ops.remedies import UNTESTED, remedies

if TYPE_CHECKING:
    from graphstat.analyses.shapes.engine import BodyShapes


_SAME_VERSION = "Use the TensorFlow version that wrote the file, or the graph from before it was optimized."
# Each code's severity and remedy.
CODES = {
    "unreadable": ("error", "Check that the file is a whole TensorFlow graph."),
    "duplicate-name": ("error", "Rename or remove one of them."),
    "invalid-name": ("error", "Use letters, digits and . _ - / only."),
    "missing-op": ("error", "Give the node an op."),
    "missing-input": ("error", "Add that node, or correct the name."),
    "missing-port": ("error", "Read an output that the node has."),
    "input-order": ("error", "Put control inputs last."),
    "cycle": ("error", "Remove one of its edges. A loop must go from NextIteration to Merge."),
    "input-count": ("error", "Add or remove inputs, or correct the attr that counts them."),
    "input-dtype": ("error", "Add a Cast, or correct the type attr."),
    "missing-attr": ("error", "Add the attr."),
    "invalid-attr": ("error", "Give the attr a value that the op allows."),
    "removed-op": ("error", "Use the op that replaced it."),
    "missing-function": ("error", "Export the graph with its function library."),
    "duplicate-function": ("error", "Rename one of them."),
    "missing-return": ("error", "Return a tensor of the function's body."),
    "function-signature": ("error", "Make the function's signature and its body agree."),
    "call-signature": ("error", "Give the call the types of the function's arguments and results."),
    "wrong-version": ("error", "Use the TensorFlow version that wrote the file."),
    "malformed-device": ("error", "Write it like /device:GPU:0, or clear it."),
    "malformed-attr": ("error", "Correct or remove the attr."),
    "shape-contradiction": ("error", "Correct the shapes of its inputs."),
    "recorded-shape-contradiction": ("error", "Remove the stale _output_shapes attr, or export the graph again."),
    "sharding-rank": ("error", "Give the tiling one number for each axis of the tensor."),
    "not-examined": ("error", "Try the real tool: graphstat can't tell."),
    "dangling-colocation": ("warning", "Remove the name from the _class attr."),
    "dangling-signature": ("warning", "Export the model again."),
    "unknown-op": ("warning", "Load the library that defines it before importing the graph."),
    "layout-on-cpu": ("warning", "Build the model in NHWC, or place it on a GPU."),
    "overrun-table": ("warning", "Shorten the input, or train with a longer table of positions."),
    "touches-files": ("warning", "Run the graph only if you trust its author."),
    "runs-python": ("warning", "It runs only in the process that defined it. Use TensorFlow ops instead."),
    "near-size-limit": ("warning", "Keep large weights in variables, which are stored apart from the graph."),
    "older-internal-op": ("warning", _SAME_VERSION),
    "uneven-sharding": ("info", "To waste no memory, make the size a multiple of the number of tiles."),
    "unknown-attr": ("info", "None is needed: TensorFlow ignores it."),
    "no-cpu-kernel": ("warning", "Run it on a GPU, or export it with ops that a CPU has."),
    "must-compile": ("warning", remedies()["without-jit-compile"].text),
    # Of a target. A finding's own remedy is a row of ops/remedies.toml.
    "unsupported-op": ("error", UNTESTED),
    "unsupported-type": ("error", UNTESTED),
    "unsupported-attr": ("error", UNTESTED),
    "unsupported-shape": ("error", UNTESTED),
    "not-constant": ("error", UNTESTED),
    "loop-shape": ("error", UNTESTED),
    "changes-result": ("error", UNTESTED),
    "select-tf-op": ("error", UNTESTED),
    "needs-newer-opset": ("error", UNTESTED),
    "stays-float": ("warning", UNTESTED),
    "cpu-fallback": ("warning", UNTESTED),
    "needs-onednn": ("warning", UNTESTED),
    "recompiles": ("warning", UNTESTED),
    "unsure": ("warning", "Try the real tool: graphstat can't tell."),
    "fails-to-run": ("warning", UNTESTED),
    "lowest-opset": ("info", "None is needed."),
    "resolver": ("info", "None is needed."),
}


@dataclass(frozen=True, slots=True)
class Finding:
    severity: str
    """`error`, `warning` or `info`."""
    code: str
    node: str | None
    function: str | None
    message: str
    own_remedy: str | None = field(default=None, repr=False)
    """Where its code's usual one doesn't fit."""
    target: str | None = None
    op: str | None = None
    nodes: int | None = None
    """With a target: how many nodes it stands for. `node` is the first of them."""
    scope: str | None = None
    """The scope that `node` is in."""
    signatures: tuple[str, ...] = ()
    """With a target: the keys of those that it bears on."""
    pattern: str | None = None
    """With a target: what the user wrote that became these nodes, such as `exact GELU`."""
    # The rest follows from the node, or from a second check. Findings that differ only there are the same.
    layer: str | None = field(default=None, compare=False)
    """The user's layer that `node` is in: its scope, without those that TensorFlow opens."""
    layers: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Those of all its nodes."""
    source: str | None = field(default=None, compare=False)
    """The file and line of the user's program that made `node`."""
    origin: Origin | None = field(default=None, repr=False, compare=False)
    """The node of the file that `node` came from."""
    cured_by: Mapping[str, int] | None = field(default=None, compare=False)
    """The named sizes with which the check was run again, if this finding was then gone."""
    may_depend_on_size: bool = field(default=False, repr=False, compare=False)

    @property
    def remedy(self) -> str:
        return self.own_remedy or CODES[self.code][1]


class Findings(tuple[Finding, ...]):
    """A tuple that a notebook can display."""

    __slots__ = ()


def finding(code: str, flow: Dataflow | None, number: int | None, message: str, remedy: str | None = None) -> Finding:
    node = flow.nodes[number].name if flow and number is not None else None
    return Finding(CODES[code][0], code, node, flow.name if flow else None, message, remedy)


def shape_findings(runs: Sequence["BodyShapes"], numbers: Iterable[int]) -> Iterator[Finding]:
    """One for each node, from the first of its function's runs that has one."""
    faults = {number: fault for run in reversed(runs) for number, fault in run.faults.items()}
    for number in sorted(faults.keys() & numbers):
        yield finding(faults[number].code, runs[0].flow, number, faults[number].message)
