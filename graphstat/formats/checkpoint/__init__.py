"""A checkpoint, in either of TensorFlow's formats."""

from pathlib import Path

from graphstat.formats.checkpoint.bundle import read_bundle
from graphstat.formats.checkpoint.paths import v1_files
from graphstat.formats.checkpoint.table import reading
from graphstat.formats.checkpoint.v1 import read_v1
from graphstat.formats.tensorflow import schema
from graphstat.formats.tensorflow.object_graph import ObjectGraph, attribute_path
from graphstat.ir.tensor import Tensor
from graphstat.ir.weight import Weight
from graphstat.ops.variable_names import is_named_as_untrained, optimizer_names

OBJECTS_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


def read_checkpoint(prefix: str) -> list[Weight]:
    """It doesn't say what is trained, so the roles are guessed from names and from the links between its objects."""
    index = Path(f"{prefix}.index")
    files = [] if index.exists() else v1_files(prefix)
    tensors = read_v1(files) if files else read_bundle(prefix)
    with reading(index):
        graph = _objects(tensors.pop(OBJECTS_KEY, None))
    described = [(number, own) for number, node in graph.objects.items() for own in node.attributes]
    numbers = {own.checkpoint_key: number for number, own in described}
    stated_names = {own.checkpoint_key: own.full_name for _, own in described}
    names = {key: stated_names.get(key) or attribute_path(key) for key in tensors}
    named_as_state, weights = optimizer_names(names.values()), []
    for key, tensor in tensors.items():
        name, path, number = names[key], attribute_path(key), numbers.get(key)
        if number in graph.state or name in named_as_state:
            role = "optimizer"
        elif number in graph.untrained or is_named_as_untrained(name) or is_named_as_untrained(path):
            role = "other"
        else:
            role = "trainable" if _can_be_trained(tensor, key) else "other"
        node = key if number is None else None  # TF1 saves a variable under the name of its node
        weights.append(Weight(name, role, tensor, node, key=key, path=path))
    return weights


def _objects(tensor: Tensor | None) -> ObjectGraph:
    """A TF1 checkpoint has none."""
    strings = tensor.values(1) if tensor and tensor.dtype == "string" else None
    message = schema.message_class("TrackableObjectGraph").FromString(strings[0] if strings else b"")
    return ObjectGraph(dict(enumerate(message.nodes)))


def _can_be_trained(tensor: Tensor, key: str) -> bool:
    """The values of a hash table can't."""
    return (tensor.dtype or "").startswith(("float", "bfloat", "complex")) and not key.endswith("-values")
