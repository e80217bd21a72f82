"""The variables of a model or a function, with their roles and the values that they have now."""

import gc
import sys
from collections.abc import Container, Iterable, Sequence
from itertools import count
from typing import Any

from graphstat.errors import GraphstatError
from graphstat.ir.dtypes import LAYOUTS
from graphstat.ir.shape import Dims
from graphstat.ir.tensor import Stored, Tensor
from graphstat.ir.weight import Weight
from graphstat.ops.variable_names import optimizer_names

NOT_ON_TENSORFLOW = "This Keras model doesn't run on TensorFlow. Export it as a SavedModel, and give that."


def is_concrete(source: object) -> bool:
    return hasattr(source, "captured_inputs") and hasattr(source, "graph")


def is_keras(source: object) -> bool:
    """A model or a layer."""
    return hasattr(type(source), "trainable_weights") and callable(source)


def is_model(source: object) -> bool:
    """A Keras model or layer, a tf.Module, or the like."""
    return hasattr(source, "trainable_variables") and not is_concrete(source)


def model_variables(model: Any) -> list[Weight]:
    if variables := list(_variables(model).values()):
        return variables
    if model.trainable_variables:
        raise GraphstatError(NOT_ON_TENSORFLOW)
    raise GraphstatError("This model has no variables yet. Build it, or call it once.")


def function_variables(function: Any, model: Any) -> dict[int, Weight]:
    """By the identity of their handles. The model's are among them, whether the function uses them or not.

    A tf.Variable doesn't know its path in Keras, that its layer is frozen, or that an optimizer owns it. Nothing leads
    from a function to its layers and optimizers, so all those of the process are asked.
    """
    variables = _variables(function) | _variables(model)
    packages = [sys.modules[name] for name in ("keras", "tf_keras") if name in sys.modules]
    layers = [own for own in instances([package.layers.Layer for package in packages]) if getattr(own, "built", False)]
    optimizers = instances([package.optimizers.Optimizer for package in packages])
    in_keras = _by_handle(
        trainable=[variable for layer in layers for variable in layer.trainable_weights],
        other=[variable for layer in layers for variable in layer.non_trainable_weights],
        optimizer=[variable for optimizer in optimizers for variable in _state_of(optimizer)],
    )
    for handle in variables.keys() & in_keras.keys():
        variables[handle] = _weight(*in_keras[handle])
    state = optimizer_names([own.name for own in variables.values()])
    for handle, variable in variables.items():
        if variable.role == "other" and variable.name in state:  # tf_keras doesn't list a learning rate
            variables[handle] = variable._replace(role="optimizer")
    return variables


def instances(classes: Sequence[type]) -> list[Any]:
    """All that the process has. `isinstance` would wake lazy modules and proxies."""
    wanted = tuple(classes)
    return [own for own in gc.get_objects() if issubclass(type(own), wanted)] if wanted else []


def _variables(owner: Any) -> dict[int, Weight]:
    """By the identity of their handles."""
    optimizers = [own for own in getattr(owner, "__dict__", {}).values() if hasattr(own, "apply_gradients")]
    layers = _layers_in(owner)
    holders = [owner, *layers]
    found = _by_handle(
        other=[variable for own in holders for variable in getattr(own, "variables", ())],
        optimizer=[variable for own in optimizers for variable in _state_of(own)],
        trainable=[variable for own in holders for variable in getattr(own, "trainable_variables", ())],
    )
    found |= _by_handle(other=[variable for layer in layers for variable in layer.non_trainable_weights])
    return {handle: _weight(variable, role) for handle, (variable, role) in found.items()}


def _layers_in(owner: Any) -> list[Any]:
    """A tf.Module doesn't list the variables of the Keras 3 layers in it, nor know which layers are frozen."""
    if is_keras(owner) or not hasattr(owner, "_flatten"):
        return []
    return list(owner._flatten(predicate=is_keras))


def _by_handle(**by_role: Iterable[Any]) -> dict[int, tuple[Any, str]]:
    """Each variable with its role. Of the roles that list one, the last counts."""
    found = {}
    for role, listed in by_role.items():
        for variable in listed:
            if (inner := _unwrapped(variable)) is not None:
                found[id(inner.handle)] = variable, role
    return found


def _weight(variable: Any, role: str) -> Weight:
    inner = _unwrapped(variable)
    name = getattr(variable, "path", None) or inner.name.partition(":")[0]
    # Reading copies nothing, and a later assignment leaves what was read as it is.
    return Weight(name, role, tensor_of(inner.read_value()))


def _state_of(optimizer: Any) -> Any:
    """An older one has a method where a newer one has a list."""
    return optimizer.variables if isinstance(optimizer.variables, list) else optimizer.variables()


def _unwrapped(variable: Any) -> Any:
    """Keras 3 wraps each in one of its own. Of one that is on several devices, the first copy.

    None for a variable of another backend, and for the vocabulary that tf_keras lists among a layer's weights.
    """
    inner = variable if hasattr(variable, "read_value") else getattr(variable, "value", None)
    return getattr(inner, "values", [inner])[0] if hasattr(inner, "read_value") else None


def tensor_of(value: Any) -> Tensor:
    dtype = value.dtype.name if value.dtype.name in LAYOUTS else None

    def read() -> Stored:
        if not hasattr(value, "numpy") or dtype in (None, "resource", "variant"):  # in graph mode it has no values
            return None
        array = value.numpy()
        if dtype == "string":
            return (array,) if isinstance(array, bytes) else tuple(array.flat) or (b"",)
        return bytes(array.tobytes() or bytes(array.itemsize))

    return Tensor(dtype, dims_of(value), read)


def dims_of(value: Any) -> Dims:
    return None if value.shape.rank is None else tuple(value.shape.as_list())


def unused_name(name: str, taken: Container[str]) -> str:
    """With a number after it if need be, as TensorFlow names nodes."""
    numbered = (f"{name}_{number}" for number in count(1))
    return next(own for own in numbered if own not in taken) if name in taken else name
