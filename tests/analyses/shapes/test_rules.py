"""Every rule against TensorFlow's recorded answers."""

import json
import math
import os
import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

import graphstat
from graphstat.analyses.shapes.infer import Inference
from graphstat.formats.shardings import parsed
from graphstat.graph.calls import Dataflows
from graphstat.ir.sizes import Contradiction, merge, to_dims
from graphstat.ops import families
from graphstat.ops.apply import apply_rule, count_flops, count_multiply_adds
from graphstat.ops.constant_values import FOLDS, SHAPE_FOLDS
from graphstat.ops.facts import Fact
from graphstat.ops.ops import op_spec
from graphstat.ops.ports import OpCatalog
from graphstat.ops.rows import ALL_ROWS, ROWS, hlo_products
from graphstat.ops.rule import Context, Malformed
from tests.analyses.shapes.random_ops import cases

ANSWERS = dict(map(json.loads, Path(__file__).with_name("answers.jsonl").read_text().splitlines()))
CASES = defaultdict(list)
for case in cases():
    CASES[case.key.rpartition("/")[0]].append(case)


def inferred(text):
    body = Inference(Dataflows(graphstat.load(text.encode()))).main
    return body.facts[-1], body.faults


def as_dims(shape):
    return None if shape is None else tuple(shape)


def agree(one, other):
    try:
        merge(as_dims(one), as_dims(other))
    except Contradiction:
        return False
    return True


@pytest.mark.parametrize("key", CASES)
def test_knows_what_tensorflow_knows_and_nothing_false(key):
    assert any(whole is not None for whole, *_ in ANSWERS[key]), "TensorFlow refuses every draw of this line"
    for case, (*imports, ran) in zip(CASES[key], ANSWERS[key], strict=True):
        for text, imported in zip((case.whole, case.blurred), imports, strict=True):
            facts, faults = inferred(text)
            if imports[0] is None:
                continue
            assert not faults, text
            for port, fact in enumerate(facts):
                expected, actual = as_dims(imported[port]) if imported else None, ran[port] if ran else {"shape": None}
                shape = to_dims(fact.shape)
                if agree(expected, actual["shape"]):
                    assert agree(shape, actual["shape"]) and merge(shape, expected) == shape, text
                else:  # TensorFlow's inference and its kernel disagree, and either will do
                    assert shape == expected or agree(shape, actual["shape"]), text
                is_followed = case.op in FOLDS | SHAPE_FOLDS and key != "Range/2"  # a float Range's values aren't
                if "values" in actual and is_followed and text is case.whole:
                    assert fact.values == tuple(None if str(own) == "-0.0" else own for own in actual["values"]), text


def test_odd_inputs_and_attrs_give_a_finding_and_no_exception():
    rng = random.Random(0)
    sizes = [None, None, 0, 1, 2, 3, 2**62]
    numbers = [-2, -1, 0, 1, 2, 5, 2**31 - 1]

    def odd_fact():
        shape = None if rng.random() < 0.2 else tuple(rng.choices(sizes, k=rng.randint(0, 5)))
        if rng.random() < 0.5:
            shape = rng.choice([(), (0,), (1,), (2,), (4,), (2, 2)])
            return Fact(shape, tuple(rng.choices([*numbers, None, "batch"], k=math.prod(shape))))
        return Fact(shape)

    def odd_attr(value):
        if isinstance(value, tuple):
            return tuple(map(odd_attr, value[: rng.randint(0, 6)]))
        return rng.choice([value, value, None, b"x", rng.choice(numbers)]) if rng.random() < 0.3 else value

    refused = 0
    for case, *_ in CASES.values():
        graph = graphstat.load(case.whole.encode())
        for _ in range(int(os.environ.get("TRIES", 15))):
            node = replace(graph.nodes[-1], attrs={k: odd_attr(v) for k, v in graph.nodes[-1].attrs.items()})
            ports = OpCatalog(graph).ports(node)
            if ports.inputs.dtypes is None or ports.outputs.dtypes is None:
                continue
            inputs, outputs = [odd_fact() for _ in ports.inputs.dtypes], len(ports.outputs.dtypes)
            ctx = Context(node, inputs, ports, outputs, parsed)
            try:
                assert len(facts := apply_rule(ROWS[case.op].shape, ctx)) == outputs
            except (Contradiction, Malformed):
                refused, facts = refused + 1, [Fact()]
            for count in (count_flops, count_multiply_adds):
                assert (count(ROWS[case.op], ctx, facts[0].shape if facts else None) or 0) >= 0
    assert refused > 1000


def test_no_op_has_two_rows():
    assert sum(len(row.kinds.split() if isinstance(row.kinds, str) else row.kinds) for row in ALL_ROWS) == len(ROWS)


def test_every_rule_has_a_case():
    # These need more than one node, and test_flow.py has them.
    elsewhere = families.PARTITIONED_CALLS | families.IFS | families.CASES | families.WHILES | families.XLA_LAUNCHES
    elsewhere |= families.CONSTANTS | {
        "TPUPartitionedCall",
        # Their attrs are serialized messages. test_flops.py has them.
        *(kind for row in hlo_products.ROWS for kind in row.kinds.split()),
        *("UniformQuantizedDot", "UniformQuantizedDotHybrid", "XlaCallModule"),
        "LookupTableFind",
        "LookupTableFindV2",
        "LookupTableExportV2",
    }
    tested = {key.partition("/")[0] for key in CASES}
    assert {op for op, row in ROWS.items() if row.shape and op_spec(op)} - elsewhere - tested == set()
    ran = {
        key.partition("/")[0] for key, draws in ANSWERS.items() if any(run and "values" in run[0] for *_, run in draws)
    }
    assert FOLDS.keys() - ran == set()
