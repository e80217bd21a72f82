"""TensorFlow's own objects, in a process that has TensorFlow already. Nothing here imports it."""

import sys
from dataclasses import replace
from typing import Any

from graphstat.errors import GraphstatError, shorten
from graphstat.model.graph import Graph, Signature, SignatureTensor


def traced(source: Any) -> Any:
    """A Keras model or a tf.function as a concrete function. Anything else as it is."""
    tf = sys.modules.get("tensorflow")
    if tf and hasattr(source, "layers") and callable(source):
        if not getattr(source, "inputs", None):
            raise GraphstatError("This Keras model has no inputs yet. Start it with keras.Input, or load its export.")
        specs = [tf.TensorSpec(own.shape, own.dtype, own.name.partition(":")[0]) for own in source.inputs]
        model, structure = source, getattr(source, "input", source.inputs[0])

        def serve(*inputs: Any) -> Any:
            if isinstance(structure, dict):
                position = {id(own): index for index, own in enumerate(model.inputs)}
                return model({key: inputs[position[id(own)]] for key, own in structure.items()}, training=False)
            return model(list(inputs) if len(inputs) > 1 else inputs[0], training=False)

        source = tf.function(serve, input_signature=specs)
    if not hasattr(source, "get_concrete_function"):
        return source
    try:
        return source.get_concrete_function()
    except TypeError as error:
        raise GraphstatError(f"Give the function's get_concrete_function(...): {shorten(str(error))}") from None


def is_concrete_function(source: object) -> bool:
    return hasattr(source, "captured_inputs") and hasattr(source, "graph")


def with_signature(graph: Graph, function: Any) -> Graph:
    """A concrete function knows its inputs, its outputs and its variables, which its GraphDef doesn't."""
    fed = function.inputs[: len(function.inputs) - len(function.captured_inputs)]
    signature = Signature("serving_default", tuple(map(_described, fed)), tuple(map(_described, function.outputs)))
    trainable = {id(variable.handle) for variable in function.trainable_variables}
    captures = zip(function.captured_inputs, function.inputs[len(fed) :], strict=True)
    names = frozenset(inner.op.name for outer, inner in captures if id(outer) in trainable)
    return replace(graph, signatures=(signature,) if signature.outputs else (), trainable_nodes=names)


def _described(tensor: Any) -> SignatureTensor:
    shape = None if tensor.shape.rank is None else tuple(tensor.shape.as_list())
    return SignatureTensor(tensor.op.name, tensor.name, tensor.dtype.name, shape)
