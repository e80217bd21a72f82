"""Small .tflite files that take each path of the reader. They also seed the fuzzer."""

import numpy as np
from flatbuffers import flexbuffers
from google.protobuf import text_format

from graphstat.formats.tensorflow.schema import message_class
from tests.tflite_build import model, op, signature, strings, subgraph, tensor


def ones(name, *shape, dtype="float32", **fields):
    return tensor(name, values=np.ones(shape, dtype), **fields)


def ints(name, values):
    return tensor(name, values=np.array(values, "int32"))


def dense(weights, *others, name=None, x="x", y="y"):
    """A subgraph that multiplies rows by the weights."""
    units, inner = weights["shape"]
    tensors = [weights, *others, tensor(x, [None, inner]), tensor(y, [None, units])]
    return subgraph(tensors, [op("FULLY_CONNECTED", [x, weights["name"], None], [y])], inputs=[x], name=name)


def loop():
    """Five turns, each of which multiplies by a 4 by 4 matrix."""
    state = [tensor("turn", [], "int32"), tensor("x", [None, 4])]
    results = [tensor("next", [], "int32"), tensor("y", [None, 4])]
    run = op("WHILE", ["zero", "x"], ["next", "y"], cond_subgraph_index=1, body_subgraph_index=2)
    compare = op("LESS", ["turn", "five"], ["more"])
    steps = [op("ADD", ["turn", "one"], ["next"]), op("FULLY_CONNECTED", ["x", "w"], ["y"])]
    return model(
        subgraph([ints("zero", 0), state[1], *results], [run], outputs=["y"]),
        subgraph([*state, ints("five", 5), tensor("more", [], "bool")], [compare], name="cond"),
        subgraph([*state, *results, ints("one", 1), ones("w", 4, 4)], steps, outputs=["next", "y"], name="body"),
    )


def choice():
    """Its subgraphs have no names."""
    tensors = [tensor("flag", [], "bool"), tensor("x", [None, 4]), tensor("y", [None, 4])]
    run = op("IF", ["flag", "x"], ["y"], then_subgraph_index=1, else_subgraph_index=2)
    return model(subgraph(tensors, [run]), subgraph(tensors[1:], [op("NEG", ["x"], ["y"])]), dense(ones("w", 4, 4)))


def composite():
    attributes = bytes(flexbuffers.Dumps({"epsilon": 0.5}))
    options = {"name": "odml.project", "decomposition_subgraph_index": 1, "composite_attributes": attributes}
    run = op("STABLEHLO_COMPOSITE", ["x"], ["y"], **options)
    main = subgraph([tensor("x", [None, 4]), tensor("y", [None, 3])], [run])
    return model(main, dense(ones("w", 3, 4), name="project"))


def two_signatures():
    """Both use the weights in buffer 1."""
    shared = tensor("w", [3, 4], buffer=1)
    return model(
        dense(ones("w", 3, 4), x="prefill_rows:0", y="Call:0"),
        dense(shared, x="decode_rows:0", y="Call:1"),
        signatures=[
            signature("prefill", {"rows": "prefill_rows:0"}, {"scores": "Call:0"}),
            signature("decode", {"rows": "decode_rows:0"}, {"scores": "Call:1"}, 1),
        ],
        metadata={"min_runtime_version": b"1.5.0\0\0\0", "vocabulary": bytes(range(200))},
    )


def variable():
    """A running total, which a subgraph sets on the first run."""
    handle, find = tensor("total", [], "resource"), op("VAR_HANDLE", [], ["total"], shared_name="total")
    steps = [
        op("CALL_ONCE", [], [], init_subgraph_index=1),
        find,
        op("READ_VARIABLE", ["total"], ["old"]),
        op("ADD", ["old", "x"], ["new"]),
        op("ASSIGN_VARIABLE", ["total", "new"], []),
    ]
    return model(
        subgraph([handle, *(tensor(name, [3]) for name in ("x", "old", "new"))], steps, outputs=["old"]),
        subgraph([handle, ones("start", 3)], [find, op("ASSIGN_VARIABLE", ["total", "start"], [])], name="init"),
    )


def custom():
    """A Flex op, then an op of the user's own."""
    window = "{ list { i: [1, 2, 2, 2, 1] } }"
    attrs = {"ksize": window, "strides": window, "padding": '{ s: "VALID" }'}
    written = " ".join(f'attr {{ key: "{key}" value {value} }}' for key, value in attrs.items())
    node = text_format.Parse(f'op: "MaxPool3D" {written}', message_class("NodeDef")())
    flex = bytes(flexbuffers.Dumps(["MaxPool3D", node.SerializeToString().decode()]))
    own = bytes(flexbuffers.Dumps({"rate": 3, "mode": "fast", "axes": [1, 2], "nested": {"a": 1}}))
    tensors = [tensor("x", [None, 4, 4, 4, 1]), tensor("pooled", [None, 2, 2, 2, 1]), tensor("y", [None, 7])]
    steps = [op("FlexMaxPool3D", ["x"], ["pooled"], custom_options=flex), op("Mine", ["pooled"], ["y"], 2, own)]
    return model(subgraph(tensors, steps))


def compressed_axis(starts, indices, vector="Int32Vector"):
    number = ["Int32Vector", "Uint16Vector", "Uint8Vector"].index(vector) + 1
    return {
        "format": 1,
        **{"array_segments_type": number, "array_segments": (vector, {"values": starts})},
        **{"array_indices_type": number, "array_indices": (vector, {"values": indices})},
    }


def sparse(values, shape, order, axes, blocked=(), **fields):
    """An axis is dense if it is given as its size."""
    described = [{"dense_size": own} if isinstance(own, int) else own for own in axes]
    sparsity = {"traversal_order": order, "block_map": list(blocked), "dim_metadata": described}
    return model(dense(tensor("w", shape, values=values, sparsity=sparsity, **fields)))


def in_blocks(weights, scales, zero_points=None, table="BlockwiseQuantization", **details):
    """The scales and the zero points are tensors of their own."""
    number = 2 if table == "BlockwiseQuantization" else 3
    details |= {"scales": 1, "zero_points": -1 if zero_points is None else 2}
    others = [tensor("scales", values=scales), *([] if zero_points is None else [ints("zeros", zero_points)])]
    return model(dense(weights | {"quantization": {"details_type": number, "details": (table, details)}}, *others))


def words():
    table = tensor("words", [3], "string", strings(b"one", b"", b"three"))
    tensors = [table, tensor("ids", [None], "int32"), tensor("y", [None], "string")]
    return model(subgraph(tensors, [op("GATHER", ["words", "ids"], ["y"], axis=0)]))


ALL = {
    **{make.__name__: make() for make in (loop, choice, composite, two_signatures, variable, custom, words)},
    "separate": model(dense(ones("w", 3, 4, dtype="int8", scale=[1, 2, 3])), separate=True),
    "sparse": sparse(range(1, 9), [4, 4], [0, 1, 2, 3], [2, compressed_axis([0, 1, 2], [1, 0]), 2, 2], [0, 1]),
    "blocks": in_blocks(tensor("w", [2, 4], "int4", b"\x21\x43\xef\x87"), np.ones(4, "float16"), block_size=2),
}
