import csv
import io

import pytest

from tests.build import CASES, SAMPLES, node, placeholder

CONVNET = SAMPLES / "convnet.pbtxt"
COMMANDS = [["summary"], ["ops"], ["clusters"], ["shapes", "--recorded"]]
FORMATS = ["text", "json", "csv", "markdown"]
HOSTILE = "=1+1|\x1b[31m<b>*x*\u202e\n[a](b)"


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_names_stay_text(cli, saved, command, form):
    path = saved(placeholder(HOSTILE, [2], device=HOSTILE), node("y", HOSTILE, HOSTILE, _XlaCluster=HOSTILE))
    result = cli(*command, path, "--format", form)
    assert result.code == 0
    assert "=1+1" in result.out
    assert not {"\x1b", "\u202e"} & set(result.out + result.err)
    if form == "csv":
        assert not [cell for row in csv.reader(io.StringIO(result.out)) for cell in row if cell.startswith("=")]
    if form == "markdown":
        outside_code = "".join(result.out.split("```")[::2])
        assert not [markup for markup in ("<b>", "1|", "*x*", "[a](") if markup in outside_code]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_json_has_the_common_keys(cli, command):
    answer = cli(*command, SAMPLES / "saved_model", "--json").json
    assert (answer["schema"], answer["command"], answer["file"]) == (1, command[0], str(SAMPLES / "saved_model"))
    assert "MetaGraphs" in answer["notes"][0]


def test_summary_is_the_default_command(cli):
    assert cli(CONVNET, "--json") == cli("--json", CONVNET) == cli("summary", CONVNET, "--format", "json")


def test_top_keeps_a_counted_remainder(cli):
    whole = cli("ops", CONVNET, "--json").json
    cut = cli("ops", CONVNET, "--json", "--top", 2).json
    assert (cut["ops"], cut["omitted"]) == (whole["ops"][:2], {"ops": len(whole["ops"]) - 2})
    assert "omitted" not in whole
    rest = sum(row["count"] for row in whole["ops"][2:])
    assert cli("ops", CONVNET, "--top", 2).out.splitlines()[-1].split()[:3] == [
        f"({len(whole['ops']) - 2}",
        "more)",
        str(rest),
    ]


def test_names_that_look_like_numbers_are_kept(cli, saved):
    out = cli("ops", saved(node("a", "007"), node("b", "1e5"))).out
    assert "\n007 " in out
    assert "\n1e5 " in out


def test_csv_prints_the_chosen_table(cli):
    assert (
        cli(CASES / "queue-fed-no-placeholder.pbtxt", "--format", "csv", "--table", "devices").out
        == "device,nodes\n,3\n"
    )
    assert "inputs, features, outputs" in cli(CONVNET, "--table", "nope").err


def test_mlir_notation(cli):
    out = cli("shapes", CASES / "unknown-rank-vs-scalar.pbtxt", "--recorded", "--notation", "mlir").out
    assert [line.split()[-1] for line in out.splitlines() if "Placeholder" in line] == [
        "tensor<*xf32>",
        "tensor<f32>",
        "tensor<?xf32>",
    ]


def test_an_op_list_as_people_write_it(cli, saved):
    listed = saved('\ufeff# mine\r\n"Placeholder", Relu  # fine\r\n\r\n'.encode())
    assert cli("ops", CASES / "stale-output-shapes.pbtxt", "--allow", listed).code == 0
    result = cli("ops", CASES / "stale-output-shapes.pbtxt", "--deny", listed, "--json")
    assert (result.code, [row["op"] for row in result.json["offenders"]]) == (1, ["Placeholder", "Relu"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["opz", CONVNET], "Did you mean ops"),
        (["ops", "absent.pb"], "absent.pb: No such file"),
        (["ops", CONVNET, "--by", "colour"], "colour"),
        (["ops", CONVNET, "--allow", "absent.txt"], "op list"),
        (["ops", CONVNET, "--max-size", "1KiB"], "limit of 1,024 bytes"),
        (["ops", CONVNET, "--max-size", "big"], "500MiB"),
        (["ops", CONVNET, "--json", "--format", "csv"], "contradict"),
    ],
)
def test_bad_usage_exits_with_2(cli, arguments, message):
    result = cli(*arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
