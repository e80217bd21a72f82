"""What the readers of all formats share: the limits on input, how they turn it down, and what they hand on."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from graphstat.diagnostics import Diagnostic

Progress: TypeAlias = Callable[[str, float], None]
"""Is told the stage, and the share of it that is done."""

StringAttrs: TypeAlias = tuple[tuple[str, bytes], ...]
SharedTail: TypeAlias = tuple[bytes, StringAttrs]
"""What follows a node's name, op and inputs, as a serialized NodeDef, and the string attrs that are blank there."""
NodeTail: TypeAlias = tuple[SharedTail, bytes | None]
"""With the colocation, if that is blank too."""

CONTAINERS = {"GraphDef": "graphdef", "MetaGraphDef": "metagraph", "SavedModel": "savedmodel"}
CONTAINERS |= {"FunctionDef": "function", "FunctionDefLibrary": "function"}
MAX_DEPTH = 100  # protobuf's own limit on nesting
MAX_BINARY_BYTES = 2**31 - 1  # protobuf's own limit on a message
DEFAULT_MAX_BYTES = 8 * 2**30

TOO_DEEP = f"messages are nested more than {MAX_DEPTH} deep, which is past protobuf's limit"


class NodeRun(NamedTuple):
    """Nodes that follow each other, in columns."""

    names: list[str]
    ops: list[str]
    inputs: list[tuple[str, ...]]
    tails: list[NodeTail]


class Parsed(NamedTuple):
    container: str
    message_name: str
    wire: bytes
    read_span: Callable[[int, int], bytes] | None
    """Gives values left in the file, as a serialized TensorProto. None if the format keeps its weights elsewhere."""
    skipped: frozenset[str] = frozenset()
    """Fields and enum names that the schema lacks."""
    diagnostics: tuple[Diagnostic, ...] = ()
    node_runs: Sequence[NodeRun] = ()
    """Nodes that were kept out of the wire bytes. A node there with a run's number, from 1, stands for that run."""
    manifest: object = None
    """A TF.js model's list of its weights, as JSON gives it."""


class Unreadable(Exception):
    """Why the input can't be read, and at which byte of a text file. The loader adds the file and the line."""

    def __init__(self, reason: str, offset: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.offset = offset


class Refused(Unreadable):
    """The input may well be a graph, so the loader doesn't ask what else it looks like."""
