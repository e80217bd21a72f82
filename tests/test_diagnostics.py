import ast
from string import Formatter

import graphstat
from graphstat.diagnostics import WORDINGS
from tests.build import ROOT, graph, placeholder, unary

BATCHED = placeholder("a", [None]), unary("b", "Neg", "a")
OPEN = placeholder("x"), unary("y", "Tanh", "x"), unary("unused", "Neg", "y"), unary("z", "Exp", "y")


def uses():
    """The code of each call of `diagnostic` in the package, and how many values it has."""
    for path in (ROOT / "graphstat").rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and getattr(call.func, "id", None) == "diagnostic":
                is_counted = not any(isinstance(own, ast.Starred) for own in call.args)
                yield ast.literal_eval(call.args[0]), len(call.args) - 1 if is_counted else None


def test_each_code_is_used_and_has_one_wording_with_a_place_for_each_value():
    rows = [row for wordings in WORDINGS.values() for row in wordings.items()]
    places = {code: len({own[1] for own in Formatter().parse("".join(text))} - {None}) for code, text in rows}
    assert len(places) == len(rows) and places.keys() == {code for code, _ in uses()}
    assert [code for code, values in uses() if values not in (None, places[code])] == []


def test_routine_notes_share_the_first_line_and_warnings_come_last(cli, saved):
    routine, *others = cli("cost", saved(*OPEN, *BATCHED), "--fetch", "z", "--fetch", "b").err.splitlines()
    assert "z and b" in routine and "batch size of 1" in routine
    assert any("--input x=" in line for line in others)


def test_a_program_can_tell_that_a_figure_is_partial(cli, saved):
    assert {"code": "unranked-input", "severity": "warning"} in cli("cost", saved(*OPEN), "--json").json["diagnostics"]
    whole = graphstat.count_cost(graph(*OPEN), options=graphstat.ShapeOptions(inputs={"x": (2, 3)}))
    assert not [own for own in whole.diagnostics if own.severity == "warning"]
