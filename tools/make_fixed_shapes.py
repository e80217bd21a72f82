"""Write graphstat/ops/outputs.jsonl: what TensorFlow knows of an op's outputs whatever its inputs and attrs.

Each op is imported with inputs of unknown shape and several settings of its attrs. What all of them agree on is kept.
"""

import random
from functools import partial

from make_op_facts import write
from oracle import import_shapes, isolated

from graphstat.ir.sizes import relax
from graphstat.ops import table
from graphstat.ops.ops import item_kind, op_spec
from tests.analyses.shapes.one_op import Op

TRIES, FEWEST_IMPORTS = 24, 4


def some_value(rng, attr):
    """None leaves the attr at its default."""

    def item():
        kind = item_kind(attr.kind)
        if attr.allowed:
            return rng.choice(attr.allowed)
        choices = {
            "int": [(attr.minimum or 0) + more for more in (0, 1, 2, 3, 4)],
            "bool": [False, True],
            "float": [0.5, 1.0],
            "string": [b"a"],
            "type": [Op.dtype(name) for name in ("float32", "int32", "int64")],
            "shape": [Op.shape(dims) for dims in (None, (), (2, 3), (5,))],
            "func": [Op.function("f")],
        }
        return rng.choice(choices.get(kind, [None]))

    if attr.kind.startswith("list"):
        return tuple(item() for _ in range(max(rng.length, attr.minimum or 0)))
    return item()


def fixed_shapes(op):
    spec, found = op_spec(op), {}
    imports = 0
    for attempt in range(TRIES):
        rng = random.Random(f"{op}{attempt}")
        rng.length = 1 + attempt % 3  # of every list, since they often must match
        # Half the tries change one attr that has a default, and the others change them all.
        changed = {rng.choice(spec.attrs).name} if spec.attrs and attempt % 2 else {attr.name for attr in spec.attrs}
        attrs = {a.name: some_value(rng, a) for a in spec.attrs if a.name in changed or a.name not in spec.defaults}
        case = Op(op, {key: value for key, value in attrs.items() if value is not None})
        if (shapes := import_shapes(case.text())) is not None:
            imports += 1
            for name, ports in case.ports.outputs.ranges.items():
                for port in ports:
                    found[name] = relax(found.get(name, shapes[port]), shapes[port])
    return {name: shape for name, shape in found.items() if shape is not None and imports >= FEWEST_IMPORTS}


if __name__ == "__main__":
    ops = [op for op in table.lines("ops") if op_spec(op).outputs]
    write("outputs.jsonl", {op: shapes for op in ops if (shapes := isolated(partial(fixed_shapes, op)))})
