"""Seeded graphs that apply each folded op to constants that are easy to get wrong."""

import math
import random
import struct

from tests.build import INT32, dtype, node, tensor, text_of

DRAWS = 16
CODES = {"FLOAT": "f", "DOUBLE": "d", "INT32": "i", "INT64": "q", "BOOL": "?"}
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.1, -0.1, 0.3, -0.3, 0.5, -0.5, 1.5, 2.5, -2.5, 3.0, -6.0, 7.0, 1e8, -1e8, 16777217.0]
FLOATS += [1e-20, 1e-40, 3e38, math.inf, math.nan]
INTEGERS = [0, 1, -1, 2, -2, 3, -3, 7, -7, 10, 65536, 16777217, 2**31 - 1, -(2**31)]
POOLS = {"FLOAT": FLOATS, "DOUBLE": FLOATS, "INT32": INTEGERS, "INT64": [*INTEGERS, 2**60 + 2**36 + 1], "BOOL": [0, 1]}
REAL, NUMBERS, BOOLS = ["FLOAT", "DOUBLE"], ["FLOAT", "FLOAT", "DOUBLE", "INT32", "INT64"], ["BOOL"]


class Draw:
    """The inputs of one node. Each method makes a constant, and gives its name."""

    def __init__(self, name, kinds):
        self.rng, self.name, self.constants = random.Random(name), name, []
        self.kind = self.rng.choice(kinds)
        self.attrs = {"T": dtype(self.kind)}

    def values(self, *dims, kind=None):
        kind = kind or self.kind
        return self._constant(kind, dims, self.rng.choices(POOLS[kind], k=math.prod(dims)))

    def ints(self, values, dims=None):
        is_list = isinstance(values, list)
        return self._constant(
            "INT32", dims or [len(values)] * is_list if is_list else [], values if is_list else [values]
        )

    def axis(self, rank):
        return self.rng.randrange(-rank, rank)

    def between(self, low, high):
        return self.rng.randint(low, high)

    def permutation(self, rank, *, signed=False):
        return [axis - rank * self.between(0, signed) for axis in self.rng.sample(range(rank), rank)]

    def stating(self, *inputs, **attrs):
        self.attrs |= attrs
        return inputs

    def _constant(self, kind, dims, values):
        content = "".join(f"\\{byte:03o}" for byte in struct.pack(f"<{len(values)}{CODES[kind]}", *values))
        name = f"{self.name}/{len(self.constants)}"
        value = tensor(kind, dims, f'tensor_content: "{content}"')
        self.constants.append(node(name, "Const", dtype=dtype(kind), value=value))
        return name


def cast(d):
    attrs = {"SrcT": d.attrs["T"], "DstT": dtype(d.rng.choice([*NUMBERS, "BOOL"])), "Truncate": d.rng.random() < 0.5}
    return d.stating(d.values(4), T=None, **attrs)


def strided_slice(d):
    begin, end = ([d.between(-4, 4) for _ in range(2)] for _ in range(2))
    strides = d.rng.choices([1, -1, 2, -2], k=2)
    masks = {"begin_mask": d.between(0, 3), "end_mask": d.between(0, 3), "new_axis_mask": d.rng.choice([0, 0, 2])}
    return d.stating(d.values(3, 4), d.ints(begin), d.ints(end), d.ints(strides), Index=INT32, **masks)


def float_range(d):
    step = d.rng.choice([0.1, 0.3, 0.7, 1, 3])
    bounds = (0, step * d.between(1, 12), step) if d.kind in REAL else (d.between(0, 9), d.between(-9, 0), -2)
    return d.stating(*(d._constant(d.kind, [], [value]) for value in bounds), T=None, Tidx=dtype(d.kind))


def gathering(d):
    return {"T": None, "Tparams": d.attrs["T"], "Tindices": INT32}


INDICES = ["INT32", "INT64"]
# The ops, the dtypes, and the inputs. More than four floats in a constant aren't followed.
FORMS = [
    ("Neg Abs Square ZerosLike OnesLike Shape Size Rank", NUMBERS, lambda d: [d.values(4)]),
    ("Floor Ceil Round Reciprocal", REAL, lambda d: [d.values(4)]),
    ("Add AddV2 Sub Mul Minimum Maximum FloorDiv FloorMod Div", NUMBERS, lambda d: [d.values(4, 1), d.values(3)]),
    ("Equal NotEqual Less LessEqual Greater GreaterEqual", NUMBERS, lambda d: [d.values(4, 1), d.values(3)]),
    ("RealDiv", REAL, lambda d: [d.values(4, 1), d.values(4)]),
    ("LogicalAnd LogicalOr", BOOLS, lambda d: d.stating(d.values(2, 1), d.values(2), T=None)),
    ("LogicalNot", BOOLS, lambda d: d.stating(d.values(3), T=None)),
    ("All Any", BOOLS, lambda d: d.stating(d.values(d.between(0, 3)), d.ints(d.axis(1)), T=None)),
    ("Sum Prod Min Max", NUMBERS, lambda d: [d.values(d.between(0, 4), 1), d.ints(d.axis(2))]),
    ("AddN", NUMBERS, lambda d: d.stating(d.values(4), d.values(4), d.values(4), N=3)),
    ("Cast", [*NUMBERS, "DOUBLE", "BOOL"], cast),
    (
        "Select SelectV2",
        NUMBERS,
        lambda d: [d.values(*d.rng.choice([(), (2,), (2, 2)]), kind="BOOL"), d.values(2, 2), d.values(2, 2)],
    ),
    ("ShapeN", NUMBERS, lambda d: d.stating(d.values(2, 0), d.values(3), N=2)),
    ("Reshape", NUMBERS, lambda d: [d.values(4), d.ints([-1, 2])]),
    ("Squeeze", NUMBERS, lambda d: [d.values(1, 3, 1)]),
    ("ExpandDims", NUMBERS, lambda d: [d.values(3), d.ints(d.axis(2))]),
    ("Gather", INDICES, lambda d: d.stating(d.values(3, 2), d.ints(d.permutation(3)), **gathering(d))),
    (
        "GatherV2",
        INDICES,
        lambda d: d.stating(d.values(3, 3), d.ints([2, 0], [2, 1]), d.ints(d.axis(2)), Taxis=INT32, **gathering(d)),
    ),
    ("Split", INDICES, lambda d: d.stating(d.ints(d.axis(2)), d.values(2, 4), num_split=2)),
    (
        "SplitV",
        INDICES,
        lambda d: d.stating(
            d.values(4, 4), d.ints(d.rng.sample([-1, 0, 1], 3)), d.ints(d.axis(2)), num_split=3, Tlen=INT32
        ),
    ),
    ("Pad", NUMBERS, lambda d: [d.values(2), d.ints([d.between(0, 2), 1], [1, 2])]),
    ("PadV2", NUMBERS, lambda d: [d.values(2), d.ints([1, d.between(0, 2)], [1, 2]), d.values()]),
    ("Tile", NUMBERS, lambda d: [d.values(2, 2), d.ints([d.between(0, 2), 2])]),
    ("BroadcastTo", NUMBERS, lambda d: [d.values(2, 1), d.ints([2, 2, 3])]),
    ("Concat", NUMBERS, lambda d: d.stating(d.ints(d.axis(2)), d.values(2, 2), d.values(2, 2), N=2)),
    ("ConcatV2", NUMBERS, lambda d: d.stating(d.values(2, 2), d.values(2, 2), d.ints(d.axis(2)), N=2)),
    ("Pack", NUMBERS, lambda d: d.stating(d.values(2, 2), d.values(2, 2), N=2, axis=d.axis(3))),
    ("Unpack", INDICES, lambda d: d.stating(d.values(2, 2, 2), num=2, axis=d.axis(3))),
    ("Fill", NUMBERS, lambda d: [d.ints([2, d.between(0, 2)]), d.values()]),
    ("BroadcastArgs", ["INT32"], lambda d: [d.ints([d.between(0, 2), 1]), d.ints([2, 1, d.between(0, 3)])]),
    (
        "Slice",
        INDICES,
        lambda d: d.stating(d.values(3, 3), d.ints([d.between(0, 2), 1]), d.ints([-1, d.between(-1, 2)]), Index=INT32),
    ),
    ("StridedSlice", INDICES, strided_slice),
    ("ReverseV2", INDICES, lambda d: [d.values(2, 3), d.ints([d.axis(2)])]),
    ("Transpose", INDICES, lambda d: [d.values(2, 3, 2), d.ints(d.permutation(3, signed=True))]),
    ("Range", NUMBERS, float_range),
    ("InvertPermutation", ["INT32"], lambda d: [d.ints(d.permutation(4))]),
    (
        "DynamicStitch",
        INDICES,
        lambda d: d.stating(d.ints(d.permutation(3)), d.ints([1]), d.values(3), d.values(1), N=2),
    ),
    ("ConcatOffset", ["INT32"], lambda d: d.stating(d.ints(d.axis(2)), d.ints([2, 3]), d.ints([2, 3]), T=None, N=2)),
    ("DataFormatVecPermute", INDICES, lambda d: [d.values(*d.rng.choice([(4,), (4, 2), (2,), (2, 2)]))]),
]
OPS = {op: (kinds, inputs) for ops, kinds, inputs in FORMS for op in ops.split()}


def graph_of(op):
    """Its nodes are named OP_0, OP_1 and so on."""
    kinds, inputs = OPS[op]
    parts = []
    for number in range(DRAWS):
        draw = Draw(f"{op}_{number}", kinds)
        names = inputs(draw)
        attrs = {key: value for key, value in draw.attrs.items() if value is not None}
        parts += [*draw.constants, node(draw.name, op, *names, **attrs)]
    return text_of(*parts)
