"""The features that a model parses from tf.Example records."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import AttrValue, dtype_name, many
from graphstat.ir.shape import Dims, Shape
from graphstat.ir.tensor import Tensor
from graphstat.ops.families import IDENTITIES
from graphstat.ops.ops import attr, constant_of

_MAX_KEYS = 100_000
# For each op: the start of the names of a set of its inputs and attrs, and the attr with that set's dense dtypes.
_PARSERS = {
    **dict.fromkeys(("ParseExample", "ParseExampleV2", "ParseSingleExample"), (("", "Tdense"),)),
    **dict.fromkeys(
        ("ParseSequenceExample", "ParseSequenceExampleV2", "ParseSingleSequenceExample"),
        (("context_", "Tcontext_dense"), ("feature_list_", "feature_list_dense_types")),
    ),
}


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    dtype: str | None
    shape: Dims
    """Within one example. Unknown for a sparse or a ragged feature."""
    kind: str
    """`dense`, `sparse` or `ragged`."""
    required: bool | None
    """Whether an example must have it. None if that is decided in the run."""


def find_features(flow: Dataflow) -> Iterator[Feature]:
    for number in flow.numbers_of(_PARSERS):
        node = flow.nodes[number]
        for prefix, dense_types in _PARSERS[node.kind]:
            shapes = many(attr(node, f"{prefix}dense_shapes"), Shape) or ()
            defaults = _constants(flow, number, f"{prefix}dense_defaults")
            for index, (name, dtype) in enumerate(_named(flow, number, f"{prefix}dense_keys", dense_types)):
                shape = shapes[index].dims if index < len(shapes) else None
                default = defaults[index] if index < len(defaults) else None
                # A list of any length may be empty, and its default is only for padding.
                required = False if shape and shape[0] is None else None if default is None else default.size == 0
                yield Feature(name, dtype, shape, "dense", required)
            for kind, types in (("sparse", "sparse_types"), ("ragged", "ragged_value_types")):
                for name, dtype in _named(flow, number, f"{prefix}{kind}_keys", prefix + types):
                    yield Feature(name, dtype, None, kind, False)


def _named(flow: Dataflow, number: int, keys: str, types: str) -> list[tuple[str, str | None]]:
    """The keys are an attr in some ops, and inputs in others."""
    node = flow.nodes[number]
    names: list[object] = list(many(node.attrs.get(keys), bytes) or ())
    for tensor in _constants(flow, number, keys):
        names += tensor.values(_MAX_KEYS) or () if tensor else ["?"]
    dtypes: AttrValue = attr(node, types)
    texts = [name.decode(errors="backslashreplace") if isinstance(name, bytes) else str(name) for name in names]
    return list(zip(texts, map(dtype_name, dtypes if isinstance(dtypes, tuple) else ()), strict=False))


def _constants(flow: Dataflow, number: int, argument: str) -> list[Tensor | None]:
    """For each tensor of one of the op's inputs, the constant that it is, or that it is reshaped from."""
    slots = flow.operations[number].ports.inputs.ranges.get(argument, range(0))
    tensors = []
    for output in flow.inputs[number][slots.start : slots.stop]:
        while output and flow.nodes[output[0]].kind in IDENTITIES | {"Reshape"} and not flow.cycles:
            output = next(iter(flow.inputs[output[0]]), None)
        tensors.append(constant_of(flow.nodes[output[0]]) if output else None)
    return tensors
