"""The manual says what the product does."""

import doctest
import inspect
import re
import shlex
from collections import defaultdict
from functools import cache
from glob import glob

import pytest
import typer

import graphstat
from graphstat.cli.main import COMMANDS, build_app
from tests.build import ROOT, SAMPLES

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE_SUFFIXES = (".py", ".jsonl", ".js", ".txt")
NAMES_FROM_ELSEWHERE = {"tf-graphstat", "firefox-esr", "--encode", "shard_map", "reduce_window", "select_and_scatter"}
NAMES_FROM_ELSEWHERE |= {"tokens_1", "where_size", "while_turns"}  # made from the names in a model


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def rows(page):
    lines = (line for line in (ROOT / page).read_text().splitlines() if line.startswith("| "))
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    """What the examples write goes to a scratch folder."""
    (tmp_path / "samples").symlink_to(SAMPLES)
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("block", blocks("README.md", "console"), ids=lambda block: block.split("\n")[0])
def test_the_readme_shows_real_output(cli, block):
    command, _, output = block.partition("\n")
    printed = cli(*shlex.split(command)[2:]).out
    assert doctest.OutputChecker().check_output(output, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize(
    "block", [block for page in PAGES[1:] if page.name not in ("xla.md", "dumps.md") for block in blocks(page, "sh")]
)
def test_recipes_run(cli, tmp_path, block):
    for program, *words in map(shlex.split, block.splitlines()):
        if program == "echo":
            (tmp_path / words[-1]).write_text(" ".join(words[:-2]))
            continue
        result = cli(*(path for word in words for path in (glob(word) if word.startswith("samples") else [word])))
        assert result.code == 0, result.err
        assert (result.out or "-o" in words) and "No node matches" not in result.err


@pytest.mark.parametrize("page", ["docs/python.md", "docs/shapes.md"])
def test_python_examples_run(page, capsys):
    (block,) = blocks(page, "python")
    exec(block, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("command", [command.__name__ for command in COMMANDS])
def test_the_options_are_those_of_help(cli, command):
    table, groups = rows("docs/commands.md"), defaultdict(str)
    for row in (row for row in table if len(row) == 3):
        groups[row[0]] += row[1]
    (own, shared), *_ = (row[2:] for row in table if len(row) == 4 and row[0].startswith(f"`{command} "))
    documented = re.findall(r"--[a-z-]+", own + "".join(groups[group] for group in shared.split(", ")))
    offered = re.findall(r"(?m)^  (?:-\w, )?(--[a-z-]+)", cli(command, "--help").out.partition("Options:")[2])
    assert sorted([*documented, "--help"]) == sorted(offered)


@pytest.mark.parametrize(
    "line",
    [
        *("summary FILE", "ops FILE --deny README", "clusters FILE --detail", "why FILE x", "shapes FILE", "cost FILE"),
        *("nodes FILE", "show FILE Tanh", "path FILE x Tanh", "functions samples/while_loop.pbtxt", "scan FILE"),
        "weights samples/sentiment --by role",
        *("diff FILE samples/while_loop.pbtxt", "check tests/cases/stale-output-shapes.pbtxt"),
    ],
)
def test_the_json_keys_are_documented(cli, tmp_path, line):
    (tmp_path / "README").write_text("Tanh")
    command, *words = line.replace("FILE", "samples/scorer_marked.pbtxt").split()
    result = cli(command, *words, "--json").json
    del result["diagnostics"]
    facts, tables = next(row[1:] for row in rows("docs/json.md") if row[0] == command)
    assert result.keys() - {"schema", "command", "file", "view", "notes"} == set(re.findall(r"`(\w+)`", facts + tables))
    first_rows = [
        table[0] for table in result.values() if isinstance(table, list) and table and isinstance(table[0], dict)
    ]
    assert {key for row in first_rows for key in row} <= set(re.findall(r"\w+", tables)) | {
        "count",
        "in_graph",
        "in_functions",
    }


def test_the_python_page_has_every_export_with_its_arguments():
    text = (ROOT / "docs/python.md").read_text()
    for name in graphstat.__all__:
        export = getattr(graphstat, name)
        if inspect.isfunction(export):
            marks = {inspect.Parameter.KEYWORD_ONLY: "{}=", inspect.Parameter.VAR_POSITIONAL: "*{}"}
            marks[inspect.Parameter.VAR_KEYWORD] = "**{}"
            parameters = inspect.signature(export).parameters.values()
            name += f"({', '.join(marks.get(p.kind, '{}').format(p.name) for p in parameters)})"
        assert f"`{name}`" in text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).is_file()
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text()) if anchor else []
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


@cache
def words_in(*folders):
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in SOURCE_SUFFIXES]
    text = " ".join(path.read_text() for path in files)
    return {*re.findall(r"\w+", text), *re.findall(r"\w+(?:-\w+)+", text)}


def unknown_names(text, options):
    """Of the options, make targets, files, keys, codes and Python names in code spans."""
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    for span in re.findall(r"`([^`\n]+)`", text):
        yield from set(re.findall(r"(?<![\w-])--[a-z][a-z-]*\b(?!_)", span)) - options
        yield from set(re.findall(r"^make ([\w-]+)", span)) - set(targets)
        if re.fullmatch(r"[\w/*]+\.(py|jsonl|txt)", span):
            found = (path for folder in ("graphstat", "tools", "tests") for path in (ROOT / folder).rglob("*"))
            yield from [] if any(path.match(span) for path in found) else [span]
        elif re.fullmatch(r"[a-z]\w*(-\w+)*", span) and span not in targets:
            yield from {span} - words_in("graphstat", "tools")


@pytest.fixture(scope="module")
def options():
    commands = typer.main.get_command(build_app())
    return {name for command in (commands, *commands.commands.values()) for p in command.params for name in p.opts}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_names_in_the_manual_exist(page, options):
    assert set(unknown_names(page.read_text(), options)) <= NAMES_FROM_ELSEWHERE


def test_a_name_that_is_gone_is_found(options):
    gone = ["--colour", "publish", "cost/guess.py", "peak_bites", "no-tpu-kernel"]
    text = "`cost --by op --colour` `make publish` `cost/guess.py` `peak_bites` `no-tpu-kernel` `peak_bytes`"
    assert list(unknown_names(text, options)) == gone
