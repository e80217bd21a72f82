"""What the rest of graphstat may know about each kind of file."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from graphstat.ir.graph import Graph


class Container(NamedTuple):
    title: str
    holds_graph_def: bool = True
    """Then TensorFlow's importer, its optimizer, XLA's clustering and the converters all apply to it."""
    is_for_tensorflow: bool = True
    """Else another runtime runs it, which has ops of its own and is less strict."""
    has_shards: bool = False
    """The values of its constants are in other files."""
    is_converted: bool = False
    """Its nodes are a converter's or a compiler's, and match none of the model that it was made from."""
    has_fusions: bool = False
    """They are its clusters."""
    has_numbered_names: bool = False
    """A compiler numbers its nodes and functions, so the same name in two files says little."""
    states_quantization: bool = False
    weights_title: str = "Variables"
    """What holds its parameters."""
    operator_title: str = "node"
    """What `ops` counts."""
    builtins: Callable[[], Collection[str]] | None = None
    """Its runtime's own ops, if it has names for those that are not TensorFlow's."""


def _tflite_builtins() -> Collection[str]:
    from graphstat.formats.tflite.flatbuffer import enum  # slow to import

    return enum("BuiltinOperator")


CONTAINERS = {
    "graphdef": Container("GraphDef"),
    "metagraph": Container("MetaGraph"),
    "savedmodel": Container("SavedModel"),
    "events": Container("event file"),
    "function": Container("function library"),
    "tfjs": Container("TF.js graph model", is_for_tensorflow=False, has_shards=True),
    "mlir": Container("MLIR", holds_graph_def=False),
    "hlo": Container(
        "HLO",
        holds_graph_def=False,
        is_for_tensorflow=False,
        is_converted=True,
        has_fusions=True,
        has_numbered_names=True,
    ),
    "tflite": Container(
        "TFLite",
        holds_graph_def=False,
        is_for_tensorflow=False,
        is_converted=True,
        states_quantization=True,
        weights_title="Weights",
        operator_title="operator",
        builtins=_tflite_builtins,
    ),
}


def container_of(graph: Graph) -> Container:
    return CONTAINERS[graph.container]
