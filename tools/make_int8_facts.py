"""Write graphstat/ops/targets/tflite-int8.jsonl: what the full-integer converter makes of each op that TFLite has.

Each op is converted in a graph of its own, with each dtype and at higher ranks. The converter runs that graph, so it
refuses some that it would take without quantizing. graphstat/ops/support.py describes a line.
"""

import tempfile
from dataclasses import replace
from functools import partial

import real_int8
import target_models
import tensorflow as tf
from make_target_facts import DTYPES, RANKS, Converter, merged, plainest_forms, with_each_dtype, write
from real_targets import VERSIONS
from refusals import Refusals, batches, in_processes
from target_probes import at_rank, probes

from graphstat.ops.support import support

# A bare graph takes no bfloat16 input.
TRIED_DTYPES = [dtype for dtype in DTYPES if dtype != "bfloat16"]
# Ops whose float32 form no graph of one node reaches, in functions as in target_functions.txt.
SCENARIOS = {
    "Atan2": "tf.math.atan2(x, x + 1)",
    "Cast": "tf.cast(i, tf.float32)",
    "SegmentSum": "tf.math.segment_sum(x, [0, 0, 1, 2])",
}


class Quantizer:
    def __init__(self):
        self._converter = Converter("tflite")
        self._refusals = Refusals(f"int8 probes of {VERSIONS['tflite']}")

    def float_ops(self, probe):
        """None if it is refused."""
        if not self._converter.graph(probe):
            return None
        values = [sample(own) for own in probe.operands if not own.is_constant]
        convert = partial(real_int8.convert_graph, *probe.graph(), values)
        return real_int8.float_ops_in(self._refusals.of(f"{probe} {probe.first_output_only}".encode(), convert))

    def takes(self, probe):
        return self.float_ops(probe) is not None

    def refuses_only_to_quantize(self, probe):
        return not self.takes(probe) and self._converter.takes(probe)

    def float_ops_of_function(self, expression):
        def convert():
            with tempfile.TemporaryDirectory() as folder:
                target_models.export(expression, folder)
                real_int8.convert_saved_model(folder)

        return real_int8.float_ops_in(self._refusals.of(expression.encode(), convert))


def sample(operand):
    return operand.values.astype(bytes if operand.dtype == tf.string else operand.dtype.as_numpy_dtype)


def op_facts(quantizer, lines):
    forms = [form for line in lines for draw in line for form in plainest_forms(draw)]
    forms += [replace(form, first_output_only=True) for form in forms if len(form.op_def.output_arg) > 1]
    base = next(filter(quantizer.takes, forms), None)
    if base is None:
        return {}
    # The converter computes in advance what it can of constants.
    data = {own.argument for own in base.operands if own.dtype.is_floating or not own.is_constant}
    base = next(filter(quantizer.takes, [base.varying(data), base]))
    type_attrs = [attr.name for attr in base.op_def.attr if attr.type == "type"]
    typed = {attr: dict(with_each_dtype(base, attr, TRIED_DTYPES)) for attr in type_attrs}
    return {
        "floats": floats(quantizer, [base, *(probe for own in typed.values() for probe in own.values())]),
        "needs": accepted_dtypes(quantizer, typed),
        "max_rank": max_rank(quantizer, base.op, data),
    }


def floats(quantizer, tries):
    found = {}
    for probe in filter(quantizer.takes, tries):
        results = [tensor.dtype.name for tensor in probe.graph()[1] if tensor.dtype.is_floating]
        if results:
            found.setdefault(results[0], quantizer.float_ops(probe))
    return {dtype: ops for dtype, ops in sorted(found.items()) if ops}


def accepted_dtypes(quantizer, typed):
    """Only for the attrs that have a dtype which converts, but not with quantization."""
    needs = {}
    for attr, tries in typed.items():
        refused = {dtype for dtype, probe in tries.items() if quantizer.refuses_only_to_quantize(probe)}
        if refused:
            needs[attr] = sorted(set(DTYPES) - refused)
    return needs


def max_rank(quantizer, op, varying):
    for rank in RANKS if at_rank(op, RANKS[0]) else ():
        if quantizer.refuses_only_to_quantize(at_rank(op, rank).varying(varying)):
            return rank - 1
    return None


def tried_alone(ops):
    quantizer, found = Quantizer(), {}
    for op, lines in ops:
        facts = op_facts(quantizer, lines)
        if op in SCENARIOS:
            facts["floats"] = facts.get("floats", {}) | {"float32": quantizer.float_ops_of_function(SCENARIOS[op])}
        found[op] = {key: value for key, value in facts.items() if value}
    return found


if __name__ == "__main__":
    builtin = [(op, lines) for op, lines in probes().items() if support("tflite", op).since is not None]
    tried = merged(in_processes(tried_alone, batches(builtin, 15)))
    write("tflite-int8", VERSIONS["tflite"], {op: facts for op, facts in tried.items() if facts})
