"""From a model or a function, with example inputs, to the concrete function that stands for it."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graphstat.errors import GraphstatError, shorten
from graphstat.formats.tensorflow.live.variables import NOT_ON_TENSORFLOW, is_concrete, is_keras

_EXAMPLE = "An example is an array, a tensor or a tf.TensorSpec, or a list or a dict of those."


class Traced(NamedTuple):
    """A concrete function, and the model that it is a trace of."""

    function: Any
    model: Any = None


def traced(source: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Traced | None:
    """None for what isn't a model or a function."""
    tf = sys.modules.get("tensorflow")
    if is_keras(source):
        return Traced(_of_keras(tf, source, args, kwargs), source)
    if tf and (_is_function(source) or inspect.isroutine(source)):
        return Traced(_of_function(tf, source, args, kwargs))
    if tf and (isinstance(source, tf.Module) or _is_loaded_model(source)):
        return Traced(_of_module(tf, source, args, kwargs), source)
    if args or kwargs:
        given = "a second argument" if args else shorten(next(iter(kwargs)))
        raise GraphstatError(f"load got {given}, but only a live model or a tf.function takes example inputs.")
    return Traced(source) if is_concrete(source) else None


def _is_function(source: object) -> bool:
    return hasattr(source, "get_concrete_function")


def _is_loaded_model(source: object) -> bool:
    return isinstance(getattr(source, "signatures", None), Mapping)


def _of_keras(tf: Any, model: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    # Keras 3 gives its layers a base class of its backend's.
    if tf is None or not isinstance(model, tf.__internal__.tracking.Trackable):
        raise GraphstatError(NOT_ON_TENSORFLOW)
    if not args and kwargs.keys() <= {"training"}:
        args = [_declared_inputs(tf, model)]
    names = _positional_names(model.call, len(args))
    arguments = {"training": False, **dict(zip(names, args, strict=True)), **kwargs}
    if model.dtype != "float64":
        arguments = tf.nest.map_structure(_as_keras_feeds, arguments)

    # TensorFlow names an input after its keyword. Keras wants the first input by position.
    def serve(**named: Any) -> Any:
        positional = [named.pop(name) for name in names]
        return model(*positional, **named)

    return _trace(tf.function(serve), (), arguments)


def _declared_inputs(tf: Any, model: Any) -> Any:
    if not getattr(model, "inputs", None):
        raise GraphstatError(f"This Keras model doesn't know its inputs. Call load(model, example). {_EXAMPLE}")

    def spec(own: Any) -> Any:
        return tf.TensorSpec(own.shape, own.dtype, own.name.partition(":")[0])

    structure = getattr(model, "input", None)
    is_nested = isinstance(structure, dict | list | tuple)
    return tf.nest.map_structure(spec, structure if is_nested else model.inputs[0])


def _positional_names(function: Any, count: int) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    names = [own.name for own in parameters if own.kind is own.POSITIONAL_OR_KEYWORD][:count]
    return names + [f"args_{index}" for index in range(len(names), count)]


def _as_keras_feeds(example: Any) -> Any:
    """float64 is numpy's default, and `fit` and `predict` feed it as float32."""
    is_double = hasattr(example, "astype") and example.dtype == "float64"
    return example.astype("float32") if is_double else example


def _of_module(tf: Any, module: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Of a tf.Module or a loaded SavedModel: its signature, else its `__call__`, else its only tf.function."""
    signatures = getattr(module, "signatures", {})
    if not (args or kwargs):
        if "serving_default" in signatures:
            return signatures["serving_default"]
        if len(signatures) == 1:
            return next(iter(signatures.values()))
    if callable(module):
        return _of_function(tf, module.__call__, args, kwargs)
    names = [name for name, _ in inspect.getmembers_static(module, _is_function)]
    if len(names) == 1:
        return _of_function(tf, getattr(module, names[0]), args, kwargs)
    choices = [f"model.{name}" for name in names] + [f"model.signatures[{key!r}]" for key in signatures]
    offered = shorten(" or ".join(choices), 300) or "a method, with example inputs"
    raise GraphstatError(f"Give load the function to look at: {offered}.")


def _of_function(tf: Any, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if not _is_function(function):
        function = tf.function(function)
    if args or kwargs or function.input_signature is not None:
        return _trace(function, args, kwargs)
    traces = _traces(function)
    if len(traces) == 1:
        return traces[0]
    if not traces and not _needs_arguments(function):
        return _trace(function, (), {})
    state = f"has {len(traces)} traces" if traces else "has not been called yet"
    raise GraphstatError(f"This function {state}. Call load(function, ...) with examples of its arguments. {_EXAMPLE}")


def _traces(function: Any) -> list[Any]:
    """TensorFlow has no public list of them. A first call that makes variables is traced twice."""
    listed: list[Any] = getattr(function, "_list_all_concrete_functions", list)()
    return list({str(own.structured_input_signature): own for own in listed}.values())


def _needs_arguments(function: Any) -> bool:
    try:
        inspect.signature(function.python_function).bind()
    except TypeError:
        return True
    return False


def _trace(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    try:
        return function.get_concrete_function(*args, **kwargs)
    except Exception as error:  # the model's own code runs, and may raise anything
        raise GraphstatError(f"TensorFlow can't trace it with these inputs. {_EXAMPLE}\n{error}") from error
