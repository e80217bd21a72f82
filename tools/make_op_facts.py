"""Write graphstat/ops/*.jsonl from TensorFlow's own registries. Needs TensorFlow and g++.

Each line is an op's name and its facts.
"""

import ctypes
import json
from collections import defaultdict
from pathlib import Path

import native
import tensorflow as tf
from tensorflow.core.framework import kernel_def_pb2, op_def_pb2

OPS = Path(__file__).parent.parent / "graphstat/ops"
DEVICES = ("CPU", "GPU", "DEFAULT", "XLA_CPU_JIT", "XLA_GPU_JIT")


def ask(function, *arguments):
    size = ctypes.c_size_t()
    function.restype = ctypes.c_void_p
    address = function(*arguments, ctypes.byref(size))
    return ctypes.string_at(address, size.value)


def dtype_name(number):
    return tf.as_dtype(number).name if number else None


def plain_item(kind, item):
    if kind == "s":
        return item.decode("latin-1")
    if kind == "f":
        return item.hex()  # exact, and JSON has no infinity
    if kind == "type":
        return dtype_name(item)
    if kind == "shape":
        return None if item.unknown_rank else [dim.size if dim.size >= 0 else None for dim in item.dim]
    if kind == "func":
        return item.name
    if kind == "tensor":
        values = tf.make_ndarray(item)
        return [dtype_name(item.dtype), values.shape, values.tobytes().hex()]
    return item


def plain_value(value):
    kind = value.WhichOneof("value")
    if kind == "list":
        return [plain_item(field.name, item) for field, items in value.list.ListFields() for item in items]
    return plain_item(kind, getattr(value, kind))


def arg_facts(arg):
    facts = {"name": arg.name, "dtype": dtype_name(arg.type)}
    facts |= {key: getattr(arg, key) for key in ("type_attr", "number_attr", "type_list_attr", "is_ref")}
    return {key: value for key, value in facts.items() if value}


def attr_facts(attr):
    facts = {"name": attr.name, "kind": attr.type}
    if attr.HasField("default_value"):
        facts["default"] = plain_value(attr.default_value)
    if attr.HasField("allowed_values"):
        facts["allowed"] = plain_value(attr.allowed_values)
    if attr.has_minimum:
        facts["minimum"] = attr.minimum
    return facts


def signature_facts(op):
    facts = {
        "inputs": [arg_facts(arg) for arg in op.input_arg],
        "outputs": [arg_facts(arg) for arg in op.output_arg],
        "attrs": [attr_facts(attr) for attr in op.attr],
        "is_stateful": op.is_stateful,
        "removed_in": op.deprecation.version,
    }
    return {key: value for key, value in facts.items() if value}


def kernel_facts(kernels):
    """For each op and device, its kernels, the preferred ones first."""
    alike = defaultdict(list)
    for kernel in kernels:
        if kernel.device_type in DEVICES:
            key = kernel.op, kernel.device_type, -kernel.priority, kernel.label, tuple(sorted(kernel.host_memory_arg))
            needs = {}
            for constraint in kernel.constraint:  # an attr may be constrained twice
                allowed = frozenset(plain_value(constraint.allowed_values))
                needs[constraint.name] = allowed & needs.get(constraint.name, allowed)
            alike[key].append(needs)
    facts = defaultdict(lambda: defaultdict(list))
    for (op, device, _, label, on_host), choices in sorted(alike.items()):
        for needs in merged(choices):
            kernel = {"needs": needs, "label": label, "on_host": on_host}
            facts[op][device].append({key: value for key, value in kernel.items() if value})
    return facts


def merged(choices):
    """Joins kernels that differ in just one attr, as most are registered once for each dtype."""
    for attr in sorted({attr for needs in choices for attr in needs}):
        joined = {}
        for needs in choices:
            others = frozenset((name, name == attr or values) for name, values in needs.items())
            more = {attr: needs[attr] | joined.get(others, needs)[attr]} if attr in needs else {}
            joined[others] = needs | more
        choices = joined.values()
    return sorted(({attr: sorted(needs[attr]) for attr in sorted(needs)} for needs in choices), key=json.dumps)


def xla_facts(helper, op):
    helper.reads_only_shapes.restype = ctypes.c_bool
    access, _, resource = ask(helper.resource_use, op.encode()).decode().partition(" ")
    facts = {
        "constant_inputs": sorted(ask(helper.constant_inputs, op.encode()).decode().split()),
        "reads_only_shapes": helper.reads_only_shapes(op.encode()),
        "access": access,
        "resource": resource,
    }
    return {key: value for key, value in facts.items() if value}


def write(name, facts):
    lines = (json.dumps([op, facts[op]], separators=(",", ":")) + "\n" for op in sorted(facts))
    (OPS / name).write_text("".join(lines))


def main():
    helper = native.load("tf_facts.cc")
    ops = op_def_pb2.OpList.FromString(ask(helper.all_ops)).op
    write("ops.jsonl", {op.name: signature_facts(op) for op in ops})
    write("kernels.jsonl", kernel_facts(kernel_def_pb2.KernelList.FromString(ask(helper.all_kernels)).kernel))
    write("xla.jsonl", {op.name: facts for op in ops if (facts := xla_facts(helper, op.name))})


if __name__ == "__main__":
    main()
