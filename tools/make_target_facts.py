"""Write graphstat/ops/targets/*.jsonl: what XLA and each converter take, as found by running it.

Each op is converted in a graph of its own, and again with one thing changed at a time: a dtype, an attr, an operand
that is no constant, unknown sizes, a higher rank, an older opset. graphstat/ops/support.py describes a line.
"""

import bisect
import ctypes
import json
import tempfile
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import native
import real_targets
import target_models
import tensorflow as tf
from real_targets import VERSIONS
from refusals import Refusals, batches, in_processes
from target_probes import at_rank, probes
from tf2onnx.tfonnx import handler

from graphstat.ops import table
from graphstat.ops.kernels import kernels, xla_facts

ROOT = Path(__file__).parent.parent
OPSETS = {"tflite": [0], "onnx": list(range(7, real_targets.NEWEST_OPSET + 1))}
DTYPES = ["float32", "int32", "int64", "bool", "complex64", "string"]
LIKELY_DTYPES = len(DTYPES)
DTYPES += ["uint8", "float16", "bfloat16", "float64", "int8", "int16", "uint16", "uint32", "uint64", "complex128"]
# TFLite refuses bfloat16 as the input of a bare graph, and so would seem to lack it in every op.
NEVER_FED = {"tflite": [tf.bfloat16], "onnx": []}
# What a converter makes of these attrs and operands depends on another attr, so the target's rules decide.
LEFT_TO_RULES = {
    "tflite": {},
    "onnx": {
        **{f"BatchMatMul{version}": ["T", "Tout"] for version in ("", "V2", "V3")},
        **{f"QuantizeAndDequantizeV{version}": ["range_given", "input_min", "input_max", "T"] for version in (2, 3, 4)},
    },
}
RANKS = range(4, 10)


class Converter:
    def __init__(self, target):
        self.opsets = OPSETS[target]
        self.left_to_rules = LEFT_TO_RULES[target]
        self._never_fed = NEVER_FED[target]
        self._refusals = Refusals(VERSIONS[target])

    def graph(self, probe):
        """TensorFlow aborts on some invalid graphs, so each is built once to see."""
        return None if self._refusals.of(str(probe).encode(), probe.graph) else probe.graph(self._never_fed)

    def takes(self, probe, opset=None):
        """None if that is no valid graph."""
        if (built := self.graph(probe)) is None:
            return None
        opset = opset or self.opsets[-1]
        text = built[0].as_graph_def().SerializeToString(deterministic=True) + bytes([opset])
        convert = partial(real_targets.graph_to_onnx, opset=opset) if opset else real_targets.graph_to_tflite
        return not self._refusals.of(text, lambda: convert(*built))

    def takes_function(self, expression, opset):
        def convert():
            with tempfile.TemporaryDirectory() as folder:
                target_models.export(expression, folder)
                real_targets.convert_to_onnx(folder, opset) if opset else real_targets.convert_to_tflite(folder)

        return not self._refusals.of(f"{opset} {expression}".encode(), convert)

    def since(self, takes):
        """The first opset at which it converts. None if there is none."""
        if not takes(self.opsets[-1]):
            return None
        if takes(self.opsets[0]):
            return self.opsets[0]
        return self.opsets[bisect.bisect_left(self.opsets, True, 1, len(self.opsets) - 1, key=takes)]


class Compiler:
    def __init__(self):
        self._refusals = Refusals(VERSIONS["xla"])

    def takes(self, probe):
        """None if it fails for another reason than that XLA lacks the form, such as a made-up value that is invalid."""
        error = self._refusals.of(f"XLA {probe}".encode(), probe.compile)
        return None if error and not error.startswith("UnimplementedError") else not error

    def is_opaque(self, probe):
        error = self._refusals.of(f"size {probe}".encode(), probe.compile_as_size)
        return "op Range must be a compile-time constant" in error


def op_facts(converter, lines):
    forms = [form for line in lines for draw in line for form in plainest_forms(draw)]
    forms += [replace(form, first_output_only=True) for form in forms if len(form.op_def.output_arg) > 1]
    base = next(filter(converter.takes, forms), None)
    if base is None:
        return None
    data = {operand.argument for operand in base.operands if not operand.is_constant}
    facts = {"since": converter.since(partial(converter.takes, base)), "first_output_only": base.first_output_only}
    others = dict.fromkeys(operand.argument for operand in base.operands if operand.argument not in data)
    varies_since = {own: converter.since(partial(converter.takes, base.varying({*data, own}))) for own in others}
    facts["constant"] = {own: since for own, since in varies_since.items() if since != facts["since"]}
    # With a constant for its second operand, a converter may drop an op of a dtype that it lacks.
    typed = {o.type_attr for o in base.operands if o.argument in data and o.type_attr}
    alike = {o.argument for o in base.operands if o.type_attr in typed and varies_since.get(o.argument) is not None}
    full = base.varying(data | alike) if converter.takes(base.varying(data | alike)) else base
    draws = [like(full, draw) for line in lines for draw in line]
    facts["needs"] = accepted_dtypes(converter, full) | accepted_attrs(converter, full, draws)
    for name in converter.left_to_rules.get(base.op, ()):
        facts["needs"].pop(name, None)
        facts["constant"].pop(name, None)
    facts["known_sizes"] = known_sizes(converter, base, data)
    facts["max_rank"] = max_rank(converter, base.op, data | alike)
    return {key: value for key, value in facts.items() if value or key == "since"}


def plainest_forms(draw):
    """With one operand that varies: the first that the shape cases leave unknown, or else any."""
    unknown = [operand.argument for operand in draw.operands if not operand.is_constant]
    for argument in unknown[:1] or dict.fromkeys(operand.argument for operand in draw.operands):
        form = draw.varying({argument})
        yield form
        attr = next(operand.type_attr for operand in form.operands if operand.argument == argument)
        if attr:
            yield from (probe for _, probe in with_each_dtype(form, attr, DTYPES[:LIKELY_DTYPES]))
        yield form.with_default_flags()
    if draw.op_def.is_stateful:  # which isn't folded away, even so
        yield draw.varying(())


def like(model, draw):
    """Another draw, with the model's dtypes and constants."""
    for attr in model.op_def.attr:
        draw = draw.with_attr(attr.name, type=model.attrs[attr.name].type) if attr.type == "type" else draw
    draw = replace(draw, first_output_only=model.first_output_only)
    return draw.varying({operand.argument for operand in model.operands if not operand.is_constant})


def with_each_dtype(probe, attr, dtypes):
    """Those that TensorFlow itself has a kernel for."""
    allowed = next(own.allowed_values.list.type for own in probe.op_def.attr if own.name == attr)
    for dtype in dtypes:
        if allowed and tf.as_dtype(dtype).as_datatype_enum not in allowed:
            continue
        if any(dtype in kernel.needs.get(attr, [dtype]) for kernel in kernels(probe.op, "CPU")):
            yield dtype, probe.with_attr(attr, type=tf.as_dtype(dtype).as_datatype_enum)


def accepted_dtypes(converter, probe):
    """A dtype that can't be tried, as it needs another attr to change with it, is taken for accepted."""
    needs = {}
    for attr in (attr.name for attr in probe.op_def.attr if attr.type == "type"):
        verdicts = {dtype: converter.takes(typed) for dtype, typed in with_each_dtype(probe, attr, DTYPES)}
        if False in verdicts.values():
            needs[attr] = sorted(dtype for dtype, verdict in verdicts.items() if verdict is not False)
    return needs


def accepted_attrs(tool, probe, draws):
    """Of flags, and of strings that have a list of values. A value is refused if every valid graph with it is."""
    needs = {}
    for attr in probe.op_def.attr:
        field, values = ("b", [False, True]) if attr.type == "bool" else ("s", attr.allowed_values.list.s)
        accepted = []
        for value in values if attr.type in ("bool", "string") else ():
            own = [draw for draw in (probe, *draws) if getattr(draw.attrs[attr.name], field) == value]
            changed = [draw.with_attr(attr.name, **{field: value}) for draw in (probe, *draws[:3])]
            # A draw may be refused for something else, such as the shapes that come with its flag.
            tries = [*own[:4], changed[0]] if field == "b" else own[:4]
            if not refuses_all(tool, tries if own else changed):
                accepted.append(value if field == "b" else value.decode())
        if attr.type in ("bool", "string") and len(accepted) < len(values):
            needs[attr.name] = accepted
    return needs


def refuses_all(tool, tries):
    """False too where none of them is valid."""
    verdicts = set()
    for probe in tries:
        verdicts.add(tool.takes(probe))
        if True in verdicts:
            return False
    return False in verdicts


def known_sizes(converter, probe, data):
    """The axes of the varying operand whose sizes must be known."""
    operand = next((operand for operand in probe.operands if operand.argument in data), None)
    axes = range(len(operand.shape)) if operand else ()
    if not axes or converter.takes(probe.with_unknown_sizes(operand.argument, axes)) is not False:
        return None
    alone = [axis for axis in axes if converter.takes(probe.with_unknown_sizes(operand.argument, [axis])) is False]
    return {"of": operand.argument, "rank": len(axes), "axes": alone}


def max_rank(converter, op, varying):
    for rank in RANKS if at_rank(op, RANKS[0]) else ():
        if converter.takes(at_rank(op, rank).varying(varying)) is False:
            return rank - 1
    return None


def tried_alone(target, ops):
    converter = Converter(target)
    return {op: op_facts(converter, lines) for op, lines in ops}


def tried_in_functions(target, scenarios):
    converter, tried = Converter(target), {}
    for line in scenarios:
        ops, _, expression = line.partition(": ")
        since = converter.since(partial(converter.takes_function, expression))
        tried |= dict.fromkeys(ops.split(), None if since is None else {"since": since})
    return tried


def converter_facts(target):
    scenarios = target_models.expressions("target_scenarios.txt")
    alone = merged(in_processes(partial(tried_alone, target), batches(list(probes().items()), 15)))
    in_functions = merged(in_processes(partial(tried_in_functions, target), batches(scenarios, 5)))
    facts = {op: own for tried in (in_functions, alone) for op, own in tried.items() if own}
    if target == "onnx":
        for opset, handlers in enumerate(handler.tf_op.get_opsets()[""]):
            for op in handlers.keys() & table.lines("ops").keys() - in_functions.keys() - facts.keys():
                facts[op] = {"since": max(opset, OPSETS[target][0]), "is_unconfirmed": True}
    else:
        for op in select_tf_ops():
            facts[op] = facts.get(op, {}) | {"has_fallback": True}
    write(target, VERSIONS[target], facts)


def merged(parts):
    return {op: own for part in parts for op, own in part.items()}


def compiler_facts():
    ops = [(op, lines) for op, lines in probes().items() if kernels(op, "XLA_CPU_JIT")]
    found = merged(in_processes(compiled_alone, batches(ops, 15)))
    write("xla", VERSIONS["xla"], {op: facts for op, facts in found.items() if facts})


def compiled_alone(ops):
    compiler, found = Compiler(), {}
    for op, lines in ops:
        # TensorFlow would compute an op of constants alone before XLA sees it.
        data = {operand.argument for operand in lines[0][0].operands} - set(xla_facts(op).constant_inputs)
        draws = [draw.varying(data) for line in lines for draw in line]
        base = next(filter(compiler.takes, [*draws, *with_each_flag_turned(draws[0])]), None)
        facts = {"may_vary": operands_that_may_vary(compiler, lines[0])}
        facts["needs"] = base and accepted_attrs(compiler, base, draws)
        facts["is_opaque"] = base and not base.op_def.is_stateful and compiler.is_opaque(base)
        found[op] = {key: value for key, value in facts.items() if value}
    return found


def with_each_flag_turned(probe):
    flags = [attr.name for attr in probe.op_def.attr if attr.type == "bool"]
    return [probe.with_attr(flag, b=not probe.attrs[flag].b) for flag in flags]


def operands_that_may_vary(compiler, draws):
    """XLA's kernels list the operands that must be constant. Some of those take any value all the same."""
    listed = xla_facts(draws[0].op).constant_inputs
    return [own for own in listed if all(compiler.takes(draw.varying({own})) for draw in draws)]


def select_tf_ops():
    is_selectable = native.load("tflite_facts.cc").is_select_tf_op
    is_selectable.restype = ctypes.c_bool
    return [op for op in table.lines("ops") if is_selectable(op.encode())]


def tfjs_facts():
    """Its converter compares each op's name with the lists in its wheel, and lets through those that it strips."""
    (wheel,) = (ROOT / ".venv-tf").glob("tensorflowjs-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        lists = [
            json.loads(archive.read(name)) for name in archive.namelist() if "/op_list/" in name and ".json" in name
        ]
    ops = {entry["tfOpName"] for entries in lists for entry in entries} | {"Assert", "CheckNumerics", "Print"}
    write("tfjs", f"tensorflowjs {wheel.name.split('-')[1]}", {op: {"since": 0} for op in ops})


def write(target, tool, facts):
    rows = [["", {"tool": tool}], *sorted(facts.items())]
    lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    (ROOT / f"graphstat/ops/targets/{target}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    tfjs_facts()
    compiler_facts()
    for name in OPSETS:
        converter_facts(name)
