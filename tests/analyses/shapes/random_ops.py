"""Seeded one-op graphs from the lines of cases.txt. Each comes whole, and with some of its inputs made unknown."""

import random
import string
from pathlib import Path
from typing import NamedTuple

from graphstat import DType, Shape
from graphstat.ops import families
from graphstat.ops.ops import item_kind, op_spec
from tests.analyses.shapes.one_op import Op

DRAWS = 5
f32, i32, i64 = map(DType, ("float32", "int32", "int64"))
_APPLY = [op for name in families.OPTIMIZERS for op in (f"Apply{name}", f"SparseApply{name}") if op_spec(op)]


class Case(NamedTuple):
    key: str
    op: str
    whole: str
    blurred: str


class Kept(tuple):
    """A constant that is never made unknown."""


def cases():
    lines = [line for line in Path(__file__).with_name("cases.txt").read_text().splitlines() if line[:1] not in "#"]
    seen = {}
    for names, _, arguments in (line.partition(":") for line in lines):
        for name in names.split():
            for op in sorted(_APPLY if name == "APPLY" else getattr(families, name, [name])):
                seen[op] = seen.get(op, 0) + 1
                yield from (_draw(f"{op}/{seen[op]}/{draw}", op, arguments) for draw in range(DRAWS))


def _constant(values):
    dims, flat = [], [values]
    while flat and isinstance(flat[0], list):
        dims, flat = [*dims, len(flat[0])], [item for row in flat for item in row]
    return dims, flat


def _draw(key, op, arguments):
    rng = random.Random(key)
    x = [rng.randint(1, 4) for _ in range(rng.randint(0, 3))]
    names = {letter: rng.randint(1, 4) for letter in string.ascii_lowercase} | {
        "X": x,
        "Y": [rng.choice([1, size]) for size in x[rng.randint(0, len(x)) :]],
        "P": rng.choice(["SAME", "VALID"]),
        "C": _constant,
        "K": lambda values: Kept(_constant(values)),
        "S": lambda dims: Shape(tuple(dims)),
        "F": Op.function,
        "pick": lambda *choices: rng.choice(choices),
        "given": lambda *inputs, **attrs: (inputs, attrs),
    }
    inputs, attrs = eval(f"given({arguments})", names | {"f32": f32, "i32": i32, "i64": i64})
    case = Op(op, _completed(op, inputs, attrs))

    def blurred(given):
        if isinstance(given, Kept):
            return given
        dims = given[0] if isinstance(given, tuple) else given
        if dims is None or rng.random() < 0.1:
            return None
        if isinstance(given, tuple):
            return given if rng.random() < 0.75 else dims
        return [None if rng.random() < 0.3 else size for size in dims]

    return Case(key, op, case.text(inputs), case.text(list(map(blurred, inputs))))


def _completed(op, inputs, given):
    """With a value for each attr that needs one. A type is int32 where a constant has integers, else float32."""
    spec = op_spec(op)
    attrs = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
    counts = [attrs.get(arg.number_attr, 1) if arg.number_attr else 1 for arg in spec.inputs]
    flat = [arg for arg, count in zip(spec.inputs, counts, strict=True) for _ in range(count)]
    integers = {arg.type_attr for arg, value in zip(flat, inputs, strict=False) if isinstance(value, tuple)}
    for attr in spec.attrs:
        if attr.name in attrs or attr.name in spec.defaults:
            continue
        if item_kind(attr.kind) == "type":
            liked = [i32, i64, f32] if attr.name in integers else [f32, i32]
            choice = next(dtype for dtype in (*liked, *attr.allowed) if not attr.allowed or dtype in attr.allowed)
            attrs[attr.name] = choice if attr.kind == "type" else (choice,) * (attr.minimum or 0)
        elif attr.allowed:
            attrs[attr.name] = attr.allowed[0]
    return attrs
