"""TensorFlow's own objects, in a process that has TensorFlow already. Nothing here imports it."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from graphstat.errors import GraphstatError, shorten
from graphstat.ir.dtypes import LAYOUTS
from graphstat.ir.graph import Graph, Signature, SignatureTensor
from graphstat.ir.tensor import Stored, Tensor
from graphstat.ir.weight import Weight


class Traced(NamedTuple):
    """A concrete function, and the model that it is a trace of."""

    function: Any
    model: Any = None


def traced(source: Any) -> Traced | None:
    """Of a Keras model, a tf.function or a concrete function."""
    tf = sys.modules.get("tensorflow")
    if tf and hasattr(source, "layers") and callable(source):
        return Traced(_concrete(_for_inference(tf, source)), source)
    if hasattr(source, "get_concrete_function"):
        return Traced(_concrete(source))
    return Traced(source) if _is_concrete(source) else None


def _for_inference(tf: Any, model: Any) -> Any:
    if not getattr(model, "inputs", None):
        raise GraphstatError("This Keras model has no inputs yet. Start it with keras.Input, or load its export.")
    specs = [tf.TensorSpec(own.shape, own.dtype, own.name.partition(":")[0]) for own in model.inputs]
    structure = getattr(model, "input", model.inputs[0])

    def serve(*inputs: Any) -> Any:
        if isinstance(structure, dict):
            position = {id(own): index for index, own in enumerate(model.inputs)}
            return model({key: inputs[position[id(own)]] for key, own in structure.items()}, training=False)
        return model(list(inputs) if len(inputs) > 1 else inputs[0], training=False)

    return tf.function(serve, input_signature=specs)


def _concrete(function: Any) -> Any:
    try:
        return function.get_concrete_function()
    except TypeError as error:
        raise GraphstatError(f"Give the function's get_concrete_function(...): {shorten(str(error))}") from None


def _is_concrete(source: object) -> bool:
    return hasattr(source, "captured_inputs") and hasattr(source, "graph")


def is_model(source: object) -> bool:
    """A Keras model or layer, a tf.Module, or the like."""
    return hasattr(source, "trainable_variables") and not _is_concrete(source)


def with_signature(graph: Graph, source: Traced) -> Graph:
    """A concrete function knows its inputs, its outputs and its variables, which its GraphDef doesn't."""
    function = source.function
    fed = function.inputs[: len(function.inputs) - len(function.captured_inputs)]
    signature = Signature("serving_default", tuple(map(_described, fed)), tuple(map(_described, function.outputs)))
    captures = list(zip(function.captured_inputs, function.inputs[len(fed) :], strict=True))
    nodes = {id(outer): inner.op.name for outer, inner in captures}
    by_handle = _variables(function) | ({} if source.model is None else _variables(source.model))
    variables = [variable._replace(node=nodes.get(handle)) for handle, variable in by_handle.items()]
    variables += [
        Weight(inner.op.name, "constant", _tensor(outer), inner.op.name)
        for outer, inner in captures
        if outer.dtype.name != "resource" and hasattr(outer, "numpy")
    ]
    return replace(
        graph,
        signatures=(signature,) if signature.outputs else (),
        trainable_nodes=frozenset(own.node for own in variables if own.node and own.role == "trainable"),
        live_variables=tuple(variables),
    )


def _described(tensor: Any) -> SignatureTensor:
    shape = None if tensor.shape.rank is None else tuple(tensor.shape.as_list())
    return SignatureTensor(tensor.op.name, tensor.name, tensor.dtype.name, shape)


def model_variables(model: Any) -> list[Weight]:
    if not (variables := list(_variables(model).values())):
        raise GraphstatError("This model has no variables yet. Build it, or call it once.")
    return variables


def _variables(owner: Any) -> dict[int, Weight]:
    """By the identity of their handles. Of the roles that list one, the last counts."""
    optimizers = [own for own in getattr(owner, "__dict__", {}).values() if hasattr(own, "apply_gradients")]
    state = [variable for own in optimizers for variable in _state_of(own)]
    lists = {"other": getattr(owner, "variables", ()), "optimizer": state, "trainable": owner.trainable_variables}
    found = {id(own.handle): (own, role) for role, listed in lists.items() for own in _tensorflow_variables(listed)}
    # Reading copies nothing, and a later assignment leaves what was read as it is.
    return {
        handle: Weight(own.name.partition(":")[0], role, _tensor(own.read_value()))
        for handle, (own, role) in found.items()
    }


def _state_of(optimizer: Any) -> Any:
    """An older one has a method where a newer one has a list."""
    return optimizer.variables if isinstance(optimizer.variables, list) else optimizer.variables()


def _tensorflow_variables(listed: Any) -> Iterator[Any]:
    """Keras 3 wraps each in one of its own. Of one that is on several devices, the first copy."""
    for variable in listed:
        inner = variable if hasattr(variable, "read_value") else variable.value
        if not hasattr(inner, "read_value"):
            raise GraphstatError(
                "This Keras model doesn't run on TensorFlow. Export it as a SavedModel, and give that."
            )
        yield getattr(inner, "values", [inner])[0]


def _tensor(value: Any) -> Tensor:
    dtype = value.dtype.name if value.dtype.name in LAYOUTS else None

    def read() -> Stored:
        if not hasattr(value, "numpy") or dtype in (None, "resource", "variant"):  # in graph mode it has no values
            return None
        array = value.numpy()
        if dtype == "string":
            return (array,) if isinstance(array, bytes) else tuple(array.flat) or (b"",)
        return bytes(array.tobytes() or bytes(array.itemsize))

    return Tensor(dtype, None if value.shape.rank is None else tuple(value.shape.as_list()), read)
