"""Damages real graphs at random, and compares the verdicts of `check` and of TensorFlow's importer.

Usage: compare_damaged.py COUNT FILE... Only graphs that both take as they are get damaged.
"""

import random
import sys
from collections import Counter

import tensorflow as tf
from compare_check import refusal
from oracle import isolated, read_graph_def

import graphstat

MAX_NODES = 300
DEVICES = "/gpu0 gpu:0 /device:GPU /device:GPU:x /job:a/task:1 /cpu:0/ /GPU:1 /tpu:0 /job:1 /device:*:0 /replica:-1"
# TensorFlow refuses a graph with these, and `check` only warns. docs/check.md says why.
LENIENT = {"unknown-op", "dangling-colocation", "older-internal-op"}


def other_dtype(rng):
    return rng.choice([tf.float32, tf.int32, tf.int64, tf.bool, tf.string, tf.float64]).as_datatype_enum


def damage_input(rng, node, nodes):
    slot, other = rng.randrange(len(node.input)), rng.choice(nodes)
    written = node.input[slot]
    name = written.lstrip("^").partition(":")[0]
    choices = [name, f"{name}:{rng.randrange(3)}", f"^{name}", written.rpartition(":")[0] or "gone", other.name]
    node.input[slot] = rng.choice([*choices, *other.input])


def damage_attr(rng, node, nodes):
    value = node.attr[rng.choice(sorted(node.attr))]
    kind = value.WhichOneof("value")
    if kind == "type":
        value.type = other_dtype(rng)
    elif kind == "i":
        value.i += rng.choice([-2, -1, 1, 5])
    elif kind == "shape":
        value.shape.dim.add(size=rng.choice([-2, -1, 3]))
    elif kind == "tensor":
        rng.choice(
            [
                lambda: value.tensor.tensor_shape.dim.add(size=2),
                lambda: setattr(value.tensor, "dtype", other_dtype(rng)),
            ]
        )()
    elif kind == "func":
        value.func.name += "_gone"
    elif kind == "list" and (fields := value.list.ListFields()):
        del fields[0][1][-1]
    else:
        value.s = b"other"


def damage_function(rng, function):
    args = rng.choice([function.signature.input_arg, function.signature.output_arg])
    rng.choice(
        [
            lambda: setattr(rng.choice(args), "type", other_dtype(rng)),
            lambda: setattr(rng.choice(args), "name", rng.choice(args).name),
            lambda: args.remove(rng.choice(args)),
            lambda: function.ret.pop(rng.choice(sorted(function.ret))),
            lambda: function.ret.update({rng.choice(sorted(function.ret)): rng.choice(function.node_def).name}),
            lambda: (function.signature.control_output.append("extra"), function.control_ret.update(extra="gone")),
            lambda: setattr(function.signature, "name", rng.choice(["renamed", "Add"])),
        ]
    )()


def damage(rng, graph_def):
    """One change. Returns its name."""
    function = rng.choice(graph_def.library.function) if graph_def.library.function and rng.random() < 0.6 else None
    nodes = function.node_def if function else graph_def.node
    node = rng.choice(nodes)
    changes = {
        "node removed": lambda: nodes.remove(node),
        "node renamed": lambda: setattr(node, "name", rng.choice([rng.choice(nodes).name, "a b", "", "new"])),
        "op changed": lambda: setattr(node, "op", rng.choice(nodes).op),
        "input removed": lambda: node.input.remove(rng.choice(node.input)),
        "input added": lambda: node.input.insert(0, rng.choice(rng.choice(nodes).input)),
        "input changed": lambda: damage_input(rng, node, nodes),
        "attr removed": lambda: node.attr.pop(rng.choice(sorted(node.attr))),
        "attr changed": lambda: damage_attr(rng, node, nodes),
        "device changed": lambda: setattr(node, "device", rng.choice(DEVICES.split())),
        "version changed": lambda: setattr(
            graph_def.versions, rng.choice(["producer", "min_consumer"]), rng.choice([-1, 0, 20, 2474, 2475])
        ),
        "signature changed": lambda: damage_function(rng, function or rng.choice(graph_def.library.function)),
    }
    name = rng.choices(list(changes), [1, 1, 1, 1, 1, 3, 1, 3, 1, 0.3, 3])[0]
    changes[name]()
    return name + (" in a function" if function else "")


def verdicts(graph_def):
    """TensorFlow's message, or None if it crashed. And the findings by which graphstat says that it won't import."""
    findings = graphstat.check(graphstat.load(graph_def))
    against = [finding for finding in findings if finding.severity == "error" or finding.code in LENIENT]
    return isolated(lambda: refusal(graph_def)), against


def damaged(seed, originals):
    rng = random.Random(seed)
    while True:
        path = rng.choice(sorted(originals))
        graph_def = tf.compat.v1.GraphDef.FromString(originals[path])
        try:
            return path, damage(rng, graph_def), graph_def
        except (IndexError, ValueError):  # it has nothing to which that change applies
            continue


if __name__ == "__main__":
    graph_defs = {path: read_graph_def(path) for path in sys.argv[2:]}
    small = {path: own for path, own in graph_defs.items() if own and 1 < len(own.node) <= MAX_NODES}
    originals = {path: own.SerializeToString() for path, own in small.items() if verdicts(own) == ("", [])}
    totals = Counter()
    for seed in range(int(sys.argv[1])):
        path, change, graph_def = damaged(seed, originals)
        message, against = verdicts(graph_def)
        outcome = f"TensorFlow {'imports' if message == '' else 'refuses'}, {'an' if against else 'no'} error"
        totals[outcome] += 1
        if bool(against) == (message == ""):
            totals[f"{outcome}: {against[0].code if against else change}"] += 1
            found = f"{against[0].code}: {against[0].message}" if against else message
            print(f"{seed}: {change}: {outcome}: {found} ({path})", flush=True)
    print(f"{len(originals)} graphs", *(f"{count:5} {outcome}" for outcome, count in sorted(totals.items())), sep="\n")
