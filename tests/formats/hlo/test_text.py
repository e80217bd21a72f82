import re

import pytest

import graphstat
from graphstat import GraphstatError
from graphstat.formats.hlo import build
from graphstat.formats.hlo.syntax import MAX_NESTING


def module(*instructions, before="", header=""):
    return "\n".join([f"HloModule m{header}{before}", "ENTRY main {", *instructions, "}"]).encode()


X = "x = f32[2] parameter(0)"
FAULTS = [
    (module(X, "y = f32[2] negate(z)"), "4:1", "y reads z, which isn't defined before it"),
    (module("y = f32[2] negate(x)", X), "3:1", "y reads x, which isn't defined before it"),
    (module(X, "x = f32[2] negate(x)"), "4:1", "x is already the name"),
    (module(X, "y = f32[2] get-tuple-element(x), index=0"), "4:1", "an element that its operand lacks"),
    (module("t = (f32[]) parameter(0)", "y = f32[] get-tuple-element(t), index=1"), "4:1", "an element that"),
    (module(X, "y = f32[2] negate(x", "z = f32[2] negate(x)"), "4:1", "expected an instruction"),
    (module(X, "y = f32[2] negate(x) metadata={}"), "4:22", "expected an instruction"),
    (module(X, "y = convert(x)"), "4:1", "y needs a shape"),
    (module(X, "y = f32[2] negate-start(x)"), "4:1", "must be a tuple"),
    (module("x = f32[two] parameter(0)"), "3:1", "malformed"),
    (module("x = f32[2] parameter(first)"), "3:1", "malformed"),
    (module("/* é */ x = f32[] negate(y)"), "3:9", "x reads y"),
    (module(X)[:-8], "3:1", "cut off"),
    (module(X)[:-1], "4:1", "cut off"),
    (module(X) + b"\n" + module(X), "5:1", "a second module"),
    (module(X) + b"\nENTRY other { x = f32[] parameter(0) }", "5:1", "only one ENTRY"),
    (module(X) + b"\nmain { x = f32[] parameter(0) }", "5:1", "already a computation named main"),
    (module(X) + b"\nthe end\nof the log", "5:1", "expected a computation"),
    (module(X + ', metadata={op_name="caf\xe9"}').decode().encode("latin-1"), "3:48", "not UTF-8"),
]


@pytest.mark.parametrize(("data", "place", "reason"), FAULTS)
def test_an_error_has_its_line_its_column_and_an_excerpt(data, place, reason):
    with pytest.raises(GraphstatError, match=f"^<bytes>:{place}: .*{re.escape(reason)}.*\n.*\n +\\^$"):
        graphstat.load(data)


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: f"x = {'(' * depth}f32[]{')' * depth} parameter(0)",
        lambda depth: f"{X}, backend_config={'{' * depth}{'}' * depth}",
        lambda depth: f"x = {'f32[] negate(' * (depth - 1)}f32[] parameter(0{')' * depth}",
    ],
)
def test_nesting_has_a_limit(nested):
    assert graphstat.load(module(nested(MAX_NESTING))).nodes
    for depth in (MAX_NESTING + 1, 10_000):
        with pytest.raises(GraphstatError, match=f"at most {MAX_NESTING} deep"):
            graphstat.load(module(nested(depth)))


def test_tuples_that_double_are_refused(monkeypatch):
    monkeypatch.setattr(build, "MAX_TUPLE_EDGES", 1000)
    doubling = [f"t{number + 1} = tuple(t{number}, t{number})" for number in range(99)]
    with pytest.raises(GraphstatError, match="over 1,000 edges"):
        graphstat.load(module("t0 = f32[] parameter(0)", *doubling))


def test_what_is_newer_loads_with_a_note():
    graph = graphstat.load(module(X, "y = f7[2] fold-start(x), crease={a=[1]}", "z = f32[2] negate(y), haste=3"))
    assert [node.op for node in graph.nodes] == ["parameter", "fold-start", "negate"]
    assert "fold-start, crease, haste" in graph.notes[0]
    assert [row.op for row in graphstat.count_cost(graph).uncounted] == ["fold-start"]


def test_an_elided_constant_has_a_size_and_no_values():
    graph = graphstat.load(module("w = f32[30,4] constant({...})"))
    value = graph.nodes[0].attrs["value"]
    assert (value.nbytes, value.has_numbers) == (480, False)


def test_a_computation_may_be_named_like_an_opcode():
    adder = "\nadd { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }"
    lines = (
        "y = f32[2] add(x, x)",
        "zero = f32[] constant(0)",
        "z = f32[] reduce(y, zero), dimensions={0}, to_apply=add",
    )
    graph = graphstat.load(module(X, *lines, before=adder))
    assert graphstat.count_cost(graph).flops == 2 + 1
    assert not graphstat.check(graph)


def test_metadata_in_a_string_is_not_the_instructions():
    config = r'backend_config="y = f32[] negate(x), metadata={source_line=1} // /*"'
    (node,) = graphstat.load(module(f'{X}, {config}, metadata={{source_file="a.py" source_line=7}}')).nodes
    assert node.common.location == "a.py:7"
    assert node.attrs["backend_config"].endswith(b"{source_line=1} // /*")


def test_a_part_that_is_written_for_one_shard_counts_for_all():
    axes = r'frontend_attributes={xla.sdy.manual_axes="#sdy<manual_axes{\"rows\"}>"}'
    data = module(
        "x = f32[8] parameter(0)",
        f'shard = f32[2] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape", {axes}',
        "doubled = f32[2] add(shard, shard)",
        f'whole = f32[8] custom-call(doubled), custom_call_target="xla.sdy.LocalToGlobalShape", {axes}',
        "y = f32[8] add(whole, x)",
        header=', frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["rows"=4, "columns"=3]>}}',
    )
    assert graphstat.count_cost(data).flops == 4 * 2 + 8


def test_the_page_has_no_values_of_constants():
    data = module(
        "w = f32[3] constant({71717, 71717, 71717})",
        "pair = (f32[], f32[]) constant((71717, 71717))",
        'c = f32[] custom-call(w, pair), custom_call_target="shown", literal=f32[2]{0} {71717, 71717}',
    )
    page = graphstat.html_report(data)
    assert "custom_call_target = " in page
    assert "71717" not in page


def test_an_empty_tuple_is_no_input():
    summary = graphstat.summarize(module("nothing = () parameter(1)", X))
    assert [own.key for own in summary.inputs] == ["x"]
