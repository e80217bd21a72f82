"""A concrete function's inputs and outputs, with the keys that its caller knows them by."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from graphstat.formats.tensorflow.live.variables import dims_of, unused_name
from graphstat.ir.graph import Signature, SignatureTensor

_Path: TypeAlias = tuple[str | int, ...]
"""The keys of dicts and named tuples, and the positions in lists, that lead to a tensor."""


def signature_of(function: Any) -> Signature:
    fed = function.inputs[: len(function.inputs) - len(function.captured_inputs)]
    # A function that was made from a GraphDef may have no structure.
    args, kwargs = function.structured_input_signature or ((), {})
    input_keys = [key for argument in args for key in _input_keys(argument)]
    input_keys += [key for keyword in sorted(kwargs) for key in _input_keys(kwargs[keyword], keyword)]
    paths = [path for path, _ in _tensors(function.structured_outputs)]
    output_keys = [_key(path) or f"output_{index}" for index, path in enumerate(paths)]
    outputs = _described(function.outputs, output_keys)
    # The outputs wait for every side effect, but a training step may have none.
    targets = () if outputs else tuple(sorted(op.name for op in function.graph.control_outputs))
    return Signature("serving_default", _described(fed, input_keys), outputs, targets)


def _input_keys(argument: Any, keyword: str = "") -> Iterator[str | None]:
    for path, spec in _tensors(argument):
        name = getattr(spec, "name", None)
        # TensorFlow names a spec after its keyword, but in lower case.
        yield _key(path) or (keyword if name == keyword.lower() else name)


def _tensors(value: Any, path: _Path = ()) -> Iterator[tuple[_Path, Any]]:
    """In TensorFlow's order. A ragged or a sparse tensor is several, and a Python value is none."""
    if isinstance(value, Mapping):
        for key in sorted(value):
            yield from _tensors(value[key], (*path, str(key)))
    elif isinstance(value, list | tuple):
        for step, item in zip(getattr(value, "_fields", range(len(value))), value, strict=True):
            yield from _tensors(item, (*path, step))
    elif value is not None:
        parts = sys.modules["tensorflow"].nest.flatten(value, expand_composites=True)
        yield from ((path, part) for part in parts if hasattr(part, "dtype"))


def _key(path: _Path) -> str | None:
    is_named = any(isinstance(step, str) for step in path)
    return "_".join(map(str, path)) if is_named else None


def _described(tensors: Sequence[Any], keys: Sequence[str | None]) -> tuple[SignatureTensor, ...]:
    if len(keys) != len(tensors):
        keys = [None] * len(tensors)
    taken: set[str] = set()
    described = []
    for tensor, wanted in zip(tensors, keys, strict=True):
        key = unused_name(wanted or tensor.op.name, taken)
        taken.add(key)
        described.append(SignatureTensor(key, tensor.name, tensor.dtype.name, dims_of(tensor)))
    return tuple(described)
