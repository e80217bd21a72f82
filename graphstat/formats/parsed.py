"""What the reader of each format hands to `convert`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

Progress: TypeAlias = Callable[[str, float], None]
"""Is told the stage, and the share of it that is done."""

Encoded: TypeAlias = tuple[bytes, str]
"""Wire bytes, and the singular fields or oneofs that they set, between spaces."""

NodeRow: TypeAlias = tuple[str, bytes, tuple[str, ...], bytes]
"""A node's name, op and inputs, and the rest of it as a serialized NodeDef."""

CONTAINERS = {"GraphDef": "graphdef", "MetaGraphDef": "metagraph", "SavedModel": "savedmodel"}


class Parsed(NamedTuple):
    container: str
    message_name: str
    wire: bytes
    read_span: Callable[[int, int], bytes] | None
    """Gives values left in the file, as a serialized TensorProto. None if the format keeps its weights elsewhere."""
    skipped: frozenset[str] = frozenset()
    """Fields and enum names that the schema lacks."""
    notes: tuple[str, ...] = ()
    node_runs: Sequence[Sequence[NodeRow]] = ()
    """Nodes that were kept out of the wire bytes. A node there with a run's number, from 1, stands for that run."""
