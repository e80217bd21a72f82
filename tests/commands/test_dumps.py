"""Folders of XLA's dumps, fusions, and what was compiled again."""

import re

import pytest

import graphstat
from graphstat.formats.dump_names import modules_among
from graphstat.pictures.page import page_data
from graphstat.program import Program
from tests.build import placeholder, text_of, unary

BEFORE, AFTER = "before_optimizations.txt", "cpu_after_optimizations.txt"
TF_ATTRS = "__XlaCompiledKernel_true__XlaNumConstantArgs_0__XlaNumResourceArgs_0_.4"
PLAIN = """HloModule jit_f
ENTRY %main.4 {
  %x.1 = f32[SIZE] parameter(0)
  %y.1 = f32[SIZE] parameter(1)
  %sub.2 = f32[SIZE] subtract(%x.1, %y.1)
  ROOT %tanh.3 = f32[SIZE] tanh(%sub.2)
}
"""
FUSED = """HloModule jit_f
%fused.1 {
  %p.1 = f32[SIZE] parameter(0)
  %p.2 = f32[3] parameter(1)
  %zero.1 = f32[] constant(0)
  %sum.1 = f32[] reduce(%p.2, %zero.1), dimensions={0}, to_apply=%region.1
  %wide.1 = f32[SIZE] broadcast(%sum.1), dimensions={}
  ROOT %sub.1 = f32[SIZE] subtract(%p.1, %wide.1)
}
%region.1 {
  %a.1 = f32[] parameter(0)
  %a.2 = f32[] parameter(1)
  ROOT %add.1 = f32[] add(%a.1, %a.2)
}
%fused.2 {
  %p.3 = f32[SIZE] parameter(0)
  ROOT %tanh.1 = f32[SIZE] tanh(%p.3)
}
%body.1 {
  %p.4 = f32[SIZE] parameter(0)
  %fusion.2 = f32[SIZE] fusion(%p.4), kind=kLoop, calls=%fused.2
  ROOT %copy.1 = f32[SIZE] copy(%fusion.2)
}
%cond.1 {
  %p.5 = f32[SIZE] parameter(0)
  ROOT %go.1 = pred[] constant(true)
}
%hoisted.1 {
  %p.6 = f32[SIZE] parameter(0)
  ROOT %while.1 = f32[SIZE] while(%p.6), condition=%cond.1, body=%body.1
}
ENTRY %main.1 {
  %x.1 = f32[SIZE] parameter(0)
  %y.1 = f32[3] parameter(1)
  %fusion.1 = f32[SIZE] fusion(%x.1, %y.1), kind=kLoop, calls=%fused.1
  ROOT %call.1 = f32[SIZE] call(%fusion.1), to_apply=%hoisted.1
}
"""


def sized(text, size=4):
    return text.replace("SIZE", str(size))


def renumbered(text):
    """So that 1 and 2 change places."""
    return re.sub(r"(%\w+)\.(\d)", lambda found: f"{found[1]}.{ {'1': 2, '2': 1}.get(found[2], '1' + found[2]) }", text)


@pytest.fixture
def dumps(tmp_path):
    def write(files, name="dumps"):
        for file, text in files.items():
            (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / file).write_text(sized(text))
        return tmp_path / name

    return write


@pytest.fixture
def run(dumps):
    """A function and a smaller one, with what XLA leaves beside them."""
    others = ["debug_options", "cpu_after_optimizations-buffer-assignment.txt", "ir-no-opt.ll", "target_config.pbtxt"]
    others += ["cpu_after_optimizations.hlo.pb", "thunk_sequence_after_thunk_passes.txt"]
    files = {f"module_0007.jit_f.{name}": "no graph" for name in others} | {"module_0007.jit_f/module.mlir": "?"}
    files |= {f"module_0007.jit_f.{BEFORE}": PLAIN, f"module_0007.jit_f.{AFTER}": FUSED}
    return dumps({**files, f"module_0002.jit_g.{AFTER}": PLAIN})


def test_fusions_are_the_clusters_wherever_they_run(cli, run):
    found = cli("clusters", run, "--json").json
    assert [(row["name"], row["kind"], row["size"]) for row in found["clusters"]] == [
        ("fusion.1", "fusion", 6),
        ("fusion.2", "fusion", 2),
    ]
    outside = ["call.1", "copy.1", "go.1", "p.4", "p.5", "p.6", "while.1", "x.1", "y.1"]
    assert sorted(row["name"] for row in found["unclustered"]) == outside
    assert "cluster fusion.2 size 2\n parameter 1\n tanh 1\n" in cli("clusters", run).out
    assert {own["severity"] for own in cli("clusters", run, "--detail", "--json").json["diagnostics"]} == {"info"}


def test_other_commands_group_by_fusion(run):
    assert {row.name for row in graphstat.list_nodes(run, graphstat.Selection(clusters=["fusion.2"])).nodes} == {
        "fusion.2",
        "p.3",
        "tanh.1",
    }
    assert {row.group for row in graphstat.count_ops(run, by="cluster").ops if row.op == "fusion"} == {
        "fusion.1",
        "fusion.2",
    }
    assert len(graphstat.summarize(run).clusters) == 2
    assert "fusion.1" in graphstat.to_dot(graphstat.draw(run, by="cluster"))


def test_the_page_has_each_fusions_instructions(run):
    data = page_data(Program(graphstat.load(run)))
    members = [name for name, own in zip(data["nodes"]["name"], data["clusters"]["of"], strict=True) if own == 1]
    assert data["clusters"]["list"][1]["name"] == "fusion.2"
    assert sorted(members) == ["p.3", "tanh.1"]
    assert data["nodes"]["made"] == {}


def test_a_fusion_that_nothing_reads_is_listed_too():
    unread = "%fusion.3 = f32[4] fusion(%x.1), kind=kLoop, calls=%fused.2\n  ROOT %call.1"
    graph = graphstat.load(sized(FUSED.replace("ROOT %call.1", unread)).encode())
    clustering = graphstat.find_clusters(graph)
    assert (len(clustering.clusters), clustering.notes) == (3, ())
    assert len(page_data(Program(graph))["clusters"]["list"]) == 3


def test_a_module_without_fusions_says_why(cli, run, saved):
    assert (
        f"They are in {run / f'module_0007.jit_f.{AFTER}'}" in cli("clusters", run / f"module_0007.jit_f.{BEFORE}").err
    )
    assert "fused nothing" in cli("clusters", run / f"module_0002.jit_g.{AFTER}").err
    assert "If it isn't optimized yet" in cli("clusters", saved(sized(PLAIN).encode())).err


def test_a_folder_opens_its_largest_module_as_compiled(cli, run):
    assert graphstat.load(run).file == str(run / f"module_0007.jit_f.{AFTER}")
    assert "Others: module_0002.jit_g." in cli(run).err
    assert cli("report", run, "-o", run / f"module_0007.jit_f.{AFTER}").code == 2


def test_a_module_that_was_never_compiled_opens_at_its_last_stage(dumps):
    graph = graphstat.load(dumps({f"module_0001.jit_f.{BEFORE}": PLAIN}))
    assert graph.notes == ("This is module_0001.jit_f, before_optimizations.",)


def test_scan_lists_each_stage_once_and_nothing_else(cli, run):
    found = cli("scan", run, "--json").json
    assert [(row["module"], row["stage"], row["error"]) for row in found["files"]] == [
        ("module_0007.jit_f", "cpu_after_optimizations", None),
        ("module_0002.jit_g", "cpu_after_optimizations", None),
        ("module_0007.jit_f", "before_optimizations", None),
    ]
    assert [(row["instructions"], row["fusions"]) for row in found["modules"]] == [(22, 2), (4, 0)]
    assert found["notes"] == found["compilations"] == []


def test_scan_gives_a_command_that_opens_the_largest_module(cli, run):
    command = cli("scan", run).out.splitlines()[-1]
    assert cli("ops", command.partition("graphstat ")[2], "--json").json == cli("ops", run, "--json").json | {
        "notes": [],
        "diagnostics": [],
    }


@pytest.mark.parametrize(
    ("file", "module", "stage"),
    [
        ("module_0001.jit_f.sm_8.0_gpu_after_optimizations.txt", "module_0001.jit_f", "sm_8.0_gpu_after_optimizations"),
        (
            "module_0001.jit_f.gfx90a_gpu_after_optimizations.hlo.pb",
            "module_0001.jit_f",
            "gfx90a_gpu_after_optimizations",
        ),
        ("module_0001.SyncGraph.1234.after_optimizations.txt.gz", "module_0001.SyncGraph", "after_optimizations"),
        ("module_0001.SyncGraph.1234.0005.simplify.after_dce.before_cse.txt", "module_0001.SyncGraph", "after_dce"),
        ("module_0001.f.0000.simplify.after_pipeline-start.before_dce.txt", "module_0001.f", "before_simplify"),
        ("1700000000.module_0001.jit_f.before_optimizations.txt", "1700000000.module_0001.jit_f", BEFORE[:-4]),
        (f"module_0001.cluster_3{TF_ATTRS}.{BEFORE}", "module_0001.cluster_3", "before_optimizations"),
        ("module_0001.0005.simplify.after_dce.before_cse.txt", "module_0001", "after_dce"),
    ],
)
def test_a_files_name_has_its_module_and_stage(file, module, stage):
    (found,) = modules_among([file])
    assert (found.name, [own.title for own in found.stages]) == (module, [stage])


def test_each_stage_is_a_section(cli, dumps):
    files = {BEFORE: PLAIN, "0000.simplify.after_algsimp.before_dce.txt": PLAIN.replace("tanh(", "sine("), AFTER: FUSED}
    folder = dumps({f"module_0001.jit_f.{stage}": text for stage, text in files.items()})
    rows = cli("ops", folder, "--by", "section", "--json").json["ops"]
    assert {(row["section"], row["pass"], row["op"]) for row in rows if row["op"] in ("tanh", "sine")} == {
        (1, "before_optimizations", "tanh"),
        (2, "after_algsimp", "sine"),
        (3, "cpu_after_optimizations", "tanh"),
    }
    assert re.search(r"2 after_algsimp +tanh +0 +-1", cli("ops", folder, "--by", "section").out)
    assert "sine" in cli("ops", folder, "--section", "2").out
    assert "sections 1 to 3" in cli("ops", folder, "--section", "4").err
    assert graphstat.check(graphstat.load(folder, section="all")) == ()


def test_numbers_are_no_difference(cli, dumps):
    old = dumps({f"module_0001.jit_f.{AFTER}": FUSED}, "old")
    new = dumps({f"module_0009.jit_f.{AFTER}": renumbered(FUSED).replace("jit_f", "jit_f.9")}, "new")
    result = cli("diff", old, new)
    assert (result.code, result.out) == (0, "No difference.\n")
    assert cli("diff", old, new, "--match", "name").code == 1


@pytest.mark.parametrize(
    ("text", "before", "after", "change"),
    [
        (FUSED, "tanh(", "sine(", ("tanh.2", "op")),
        (FUSED, "constant(0)", "constant(1)", ("zero.2", "attr:value")),
        (PLAIN, "(%x.1, %y.1)", "(%y.1, %x.1)", ("sub.1", "inputs")),
    ],
    ids=["op", "constant", "operands"],
)
def test_one_change_is_found_alone(text, before, after, change):
    old, new = (graphstat.load(sized(own).encode()) for own in (text, renumbered(text.replace(before, after))))
    diff = graphstat.diff_graphs(old, new)
    assert [(row.name, row.field) for row in diff.changed] == [change]
    assert not (diff.added or diff.removed or diff.functions or diff.renamed)


def test_scan_says_which_input_made_a_function_compile_again(cli, dumps):
    sizes = {"0009": 4, "0010": 8, "10000": 8}
    folder = dumps({f"module_{number}.jit_f.{AFTER}": sized(FUSED, size) for number, size in sizes.items()})
    found = cli("scan", folder, "--json").json
    assert [[(own["name"], own["shape"]) for own in row["changed"]] for row in found["compilations"]] == [
        [],
        [("x.1", [8])],
        [],
    ]
    assert [own["code"] for own in found["diagnostics"]] == ["new-shapes", "same-shapes"]
    assert "x.1 [4] -> [8]" in cli("scan", folder).out


def tensorflow_run(dumps, text, y_shape):
    marked = text_of(
        placeholder("y", y_shape),
        placeholder("x", [None]),
        unary("exp", "Exp", "y", _XlaCluster="cluster_0"),
        unary("tanh", "Tanh", "x", _XlaCluster="cluster_0"),
    )
    modules = {f"module_000{size}.cluster_0{TF_ATTRS}.{AFTER}": sized(text, size) for size in (2, 5)}
    return dumps({"mark_for_compilation.pbtxt": marked, **modules})


def test_a_tensorflow_run_has_its_clusters_and_their_compilations(cli, dumps):
    folder = tensorflow_run(dumps, FUSED, [3])
    assert "cluster_0 (2 times)" in cli("clusters", folder).err
    found = cli("clusters", folder, "--detail", "--json").json
    assert [row["name"] for row in found["clusters"]] == ["cluster_0"]
    first, second = found["compilations"]
    assert (first["cluster"], first["module"], first["changed"]) == ("cluster_0", "module_0002.cluster_0", [])
    assert [own["shape"] for own in first["inputs"]] == [[2], [3]]
    assert second["changed"] == [{"name": "x.1", "dtype": "float32", "shape": [5], "tensor": "x:0"}]
    assert second["fusions"] == 2
    assert len(graphstat.find_clusters(folder, detail=True).compilations) == 2


def test_inputs_that_look_alike_get_no_tensors_name(dumps):
    _, second = graphstat.find_clusters(tensorflow_run(dumps, PLAIN, [None]), detail=True).compilations
    assert [(own.name, own.tensor) for own in second.changed] == [("x.1", None), ("y.1", None)]


def test_a_module_that_is_cut_off_is_a_warning(cli, dumps):
    folder = tensorflow_run(dumps, FUSED, [3])
    dumps({f"module_0009.cluster_0{TF_ATTRS}.{AFTER}": FUSED[:200]})
    found = cli("clusters", folder, "--detail", "--json").json
    assert len(found["compilations"]) == 2
    assert {"code": "fault", "severity": "warning"} in found["diagnostics"]
