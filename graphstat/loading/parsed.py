"""What the reader of each format hands to `convert`."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

Progress: TypeAlias = Callable[[str, float], None]
"""Is told the stage, and the share of it that is done."""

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
