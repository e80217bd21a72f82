"""Writes what TensorFlow Lite Micro takes, by loading and running one-op models in the real runtime."""

import json
import re
import struct
from collections import defaultdict
from importlib.metadata import version
from itertools import product
from pathlib import Path

from micro_probes import FIRST, FIXED_RESULTS, RESULT, SECOND, is_open, probes, type_of
from real_micro import LOADS, RUNS, SCALE, Op, Operand, model_of, outcomes, schema, type_code, verdict

OUTPUT = Path(__file__).parent.parent / "graphstat/ops/targets/micro.jsonl"
_TYPES = """float32 qint8 qint16 int32 int64 bool qint4 quint8 qint32 qint64 int4 int8 uint8 int16 uint16 uint32 uint64
    float16 bfloat16 float64 complex64"""
TYPES = _TYPES.split()
"""The usual ones first. A q is for a scale."""
RANKS = range(4, 10)
# Each custom op to look for, with the end of the name of its method in MicroMutableOpResolver.
_SIGNAL_OPS = """Delay Energy FftAutoScale FilterBank FilterBankLog FilterBankSpectralSubtraction FilterBankSquareRoot
    Framer Irfft OverlapAdd PCAN Rfft Stacker Window"""
CUSTOM_OPS = {f"Signal{name}": name for name in _SIGNAL_OPS.split()} | {
    "BasicClassifier": "BasicClassifier",
    "CIRCULAR_BUFFER": "CircularBuffer",
    "TFLM_DECODE": "Decode",
    "TFLite_Detection_PostProcess": "DetectionPostprocess",
    "ethos-u": "EthosU",
}
_SPELLINGS = {"Matmul": "MatMul", "Cumsum": "CumSum", "Padv2": "PadV2", "Lstm": "LSTM"}


def names_in(enum):
    return [name for name in vars(enum) if name.isupper()]


def method(op):
    words = op.title().split("_")
    return "Add" + CUSTOM_OPS.get(op, "".join(_SPELLINGS.get(word, word) for word in words))


def has_kernel(op):
    return "Failed to get registration" not in verdict(model_of([], [Op(op, [], [])], [], [])).said


def element_sizes():
    """Of the dtypes that a tensor may have at all."""
    dtypes, count = map(str.lower, names_in(schema.TensorType)), 64
    heads = {dtype: verdict(model_of([Operand(dtype, (count,))], [], [0], [0])).head for dtype in dtypes}
    return {dtype: head // count for dtype, head in heads.items() if head}


class Retyped:
    """A probe's model with any types. Changing its bytes is a hundred times faster than building it."""

    def __init__(self, op, probe):
        self.op, self.content, self.places = op, probe.model(op), []
        subgraph = schema.Model.GetRootAs(self.content).Subgraphs(0)
        for number, operand in enumerate(probe.operands):
            if is_open(operand):
                tensor, numbers = subgraph.Tensors(number)._tab, subgraph.Tensors(number).Quantization()._tab
                scale, zero_point = (numbers.Vector(numbers.Offset(slot)) for slot in (8, 10))
                self.places.append((operand, tensor.Pos + tensor.Offset(6), scale, zero_point))

    def __call__(self, chosen):
        content = bytearray(self.content)
        for operand, at_type, at_scale, at_zero_point in self.places:
            name = type_of(operand, chosen)
            content[at_type] = type_code(name)
            if not name.startswith("q"):
                struct.pack_into("<I", content, at_scale - 4, 0)  # the length
            elif operand.type == RESULT and self.op in FIXED_RESULTS:
                scale, zero_point = FIXED_RESULTS[self.op].get((chosen[FIRST], name), (SCALE, 0))
                struct.pack_into("<f", content, at_scale, scale)
                struct.pack_into("<q", content, at_zero_point, zero_point)
        return bytes(content)


def tried(op, probe, choices):
    retyped = Retyped(op, probe)
    return outcomes(len(choices), lambda number: retyped(choices[number]))


def as_products(combinations):
    """Few rows that stand for all of them. A row has each operand's types, or after a * those that it lacks."""
    rows = [tuple((name,) for name in combination) for combination in combinations]
    for axis in reversed(range(len(rows[0]) if rows else 0)):
        merged = defaultdict(tuple)
        for row in rows:
            merged[row[:axis], row[axis + 1 :]] += row[axis]
        rows = [(*before, names, *after) for (before, after), names in merged.items()]
    return [list(map(_spelled, row)) for row in rows]


def _spelled(names):
    others = [name for name in TYPES if name not in names]
    return " ".join(["*", *others] if len(others) < len(names) else names)


def with_input(probe, slot, **changes):
    inputs = list(probe.inputs)
    inputs[slot] = inputs[slot]._replace(**changes) if changes else None
    return probe._replace(inputs=inputs)


def needs(op, probe, choice):
    """What it refuses to load, found by changing one thing at a time in a model that runs."""

    def loads(changed):
        return tried(op, changed, [choice])[0] >= LOADS

    given = {slot: own for slot, own in enumerate(probe.inputs) if own}
    constants = [slot for slot, own in given.items() if own.values is not None]
    index_slots = [slot for slot, own in given.items() if own.type == "int32"]
    filled = {slot: [*probe.inputs[:slot], given[2], *probe.inputs[slot + 1 :]] for slot in _left_out(probe)}
    table, options = probe.options or ("", {})
    other = probe._replace(outputs=probe.other_outputs or probe.outputs)
    others = {key: other._replace(options=(table, options | {key: own})) for key, own in probe.other_options.items()}
    too_many = (rank for rank in RANKS if probe.has_any_rank and not loads(probes(rank)[op]))
    return {
        "constant": [slot for slot in constants if not loads(with_input(probe, slot, values=None))],
        "no_int64": [slot for slot in index_slots if not loads(with_input(probe, slot, type="int64"))],
        "required": [slot for slot in constants if slot not in index_slots and not loads(with_input(probe, slot))],
        "left_out": [slot for slot, inputs in filled.items() if not loads(probe._replace(inputs=inputs))],
        "unset": [_snake_case(key) for key, own in others.items() if not loads(own)],
        "max_rank": next(too_many, 1) - 1,
    }


def per_tensor_weights(op, probe, running):
    """The types of weights for which it takes one scale, and not one for each channel."""
    weights = probe.inputs[1] if len(probe.inputs) > 1 else None
    if not (weights and weights.type == SECOND and weights.values is not None):
        return []
    scaled = [choice for choice in running if choice[SECOND].startswith("q")]
    results = tried(op, with_input(probe, 1, channels=weights.shape[0]), scaled)
    taken = {choice[SECOND] for choice, outcome in zip(scaled, results, strict=True) if outcome >= LOADS}
    return sorted({choice[SECOND] for choice in scaled} - taken)


def _left_out(probe):
    return [slot for slot, own in enumerate(probe.inputs) if own is None]


def _snake_case(name):
    return re.sub("(?=[A-Z])", "_", name).lower()


def _usual_first(choice):
    return sum(map(TYPES.index, choice.values()))


def tried_choices(op, probe):
    """The roles, and the outcome of each choice of types for them."""
    roles = [role for role in (FIRST, SECOND, RESULT) if any(own.type == role for own in probe.operands)]
    choices = [dict(zip(roles, names, strict=True)) for names in product(TYPES, repeat=len(roles))]
    return roles, list(zip(choices, tried(op, probe, choices), strict=True))


def facts_of(op, probe):
    roles, results = tried_choices(op, probe)
    loading, running = ([choice for choice, outcome in results if outcome >= least] for least in (LOADS, RUNS))
    assert running, f"The probe of {op} never runs."
    types = [own and own.type for own in probe.inputs]
    facts = {
        "typed": [types.index(role) for role in roles[:-1]],
        "loads": as_products([choice.values() for choice in loading]),
        "runs": as_products([choice.values() for choice in running]),
    }
    facts |= needs(op, probe, min(running, key=_usual_first))
    facts["per_tensor"] = per_tensor_weights(op, probe, running)
    return {key: value for key, value in facts.items() if value}


def main():
    rows = {"": {"tool": f"tflite-micro {version('tflite-micro')}", "types": TYPES, "sizes": element_sizes()}}
    by_op = probes()
    for op in filter(has_kernel, sorted([*names_in(schema.BuiltinOperator), *CUSTOM_OPS])):
        rows[op] = {"method": method(op), **(facts_of(op, by_op[op]) if op in by_op else {})}
    OUTPUT.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows.items()))


if __name__ == "__main__":
    main()
