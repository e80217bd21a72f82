"""Each limit of a target, on the functions of limits.txt."""

import json
import lzma
from importlib import import_module

import pytest

import graphstat
from graphstat.ops.support import support
from tests.analyses.targets.limit_cases import CASES, EXPORTS

TEXTS = json.loads(lzma.decompress(EXPORTS.read_bytes()))


def module(name):
    return import_module(f"graphstat.analyses.targets.{name}")


def against(case):
    """The verdict and the message of each finding that speaks against it."""
    findings = graphstat.check(graphstat.load(TEXTS[case.expression].encode()), target=case.target)
    verdicts = {"unsure": "unsure", "changes-result": "differs"}
    kept = [own for own in findings if own.severity == "error" or own.code == "unsure"]
    return [(verdicts.get(own.code, "fails"), own.message) for own in kept]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.target} {case.verdict} {case.expression}")
def test_the_verdict_is_that_of_the_real_tool(case):
    if case.verdict == "passes":
        assert against(case) == []
    else:
        assert {verdict for verdict, message in against(case) if case.message in message} == {case.verdict}


@pytest.mark.parametrize("target", ["xla", "tflite", "onnx", "tfjs"])
def test_every_limit_has_a_case_on_each_side(target):
    limits = module(f"{target}_limits").LIMITS
    for limit in limits:
        cases = [case for case in CASES if case.target == target and case.message in limit.message]
        assert {case.verdict == "passes" for case in cases} == {True, False}, limit.message
        assert [own for own in limits if cases[0].message in own.message] == [limit]


@pytest.mark.parametrize("target", ["tflite", "onnx"])
def test_every_exception_lets_a_case_pass(target, monkeypatch):
    exceptions = module(target)._EXCEPTIONS
    passing = [case for case in CASES if (case.target, case.verdict) == (target, "passes")]
    for op in list(exceptions):
        with monkeypatch.context() as patch:
            patch.delitem(exceptions, op)
            assert any(against(case) for case in passing if f'op: "{op}"' in TEXTS[case.expression]), op


@pytest.mark.parametrize("target", ["tflite", "onnx"])
def test_no_limit_is_for_an_op_that_is_judged_before_it(target):
    for op in {op for limit in module(f"{target}_limits").LIMITS for op in limit.ops}:
        assert support(target, op).since is not None and not support(target, op).is_unconfirmed, op
