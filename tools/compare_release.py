"""Holds the working tree to a released commit: the same Python interface, and the same result from every command.

Usage: compare_release.py COMMIT FOLDER [PATTERN], where the folder has corpus/ and models/. Only the command lines
that match the regular expression are run. Exits with 1 on a difference that corrections.toml doesn't list.
"""

import difflib
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import graphstat

ROOT = Path(__file__).parent.parent
SCRATCH = ROOT / "build/releases"
CORRECTIONS = tomllib.loads(Path(__file__).with_name("corrections.toml").read_text())
LARGE = 3000  # nodes; a larger graph gets only the first group of lines, as the others add time and no new case

LINES = """
    summary FILE --json; ops FILE --json; clusters FILE --detail --json; clusters FILE --predict --target cpu --json
    shapes FILE --json; cost FILE --by node --json; nodes FILE --json; show FILE MIDDLE --json; functions FILE --json
    path FILE FIRST LAST --json; why FILE MIDDLE LAST --json; why FILE 0 1 --json; check FILE --json; scan FILE --json
    diff FILE OTHER --json; draw FILE; draw FILE --by cluster; report FILE -o -
"""
SMALL_GRAPH_LINES = """
    FILE; ops FILE --by scope; ops FILE --by dtype --reachable --format markdown; ops FILE --by cluster --format csv
    clusters FILE; clusters FILE --predict --stage mark --min-size 1 --detail; why FILE MIDDLE; why FILE 1 2
    shapes FILE --recorded --notation mlir; shapes FILE --batch 3 --top 50; cost FILE; cost FILE --by cluster --batch 2
    nodes FILE --upstream-of MIDDLE --hops 3; nodes FILE --downstream-of MIDDLE --attr T=float32; nodes FILE --cluster 0
    show FILE LAST; path FILE MIDDLE LAST; functions FILE; check FILE --strict; diff FILE FILE
    draw FILE --upstream-of LAST --hops 2; draw FILE --cluster 0 --min-size 1
"""
NARROWED_LINES = """
    summary FILE --json; ops FILE; clusters FILE --detail; shapes FILE --json; cost FILE; nodes FILE; functions FILE
    show FILE INNER; path FILE INNER INNER; why FILE INNER; check FILE; diff FILE FILE; draw FILE; report FILE -o -
"""


def command_lines(path, other):
    """The questions to ask about one file. The words in capitals stand for names from it."""
    try:
        graph = graphstat.load(path)
    except graphstat.GraphstatError:
        return [shlex.join(["summary", str(path)])]
    bodies = [[node.name for node in nodes] for _, nodes in graph.bodies()]
    names = bodies[0] or ["none"]
    inner = max(bodies[1:], key=len, default=names) or names
    words = {"FILE": path, "OTHER": other, "FIRST": names[0], "MIDDLE": names[len(names) // 2], "LAST": names[-1]}
    words["INNER"] = inner[len(inner) // 2]
    groups = [(LINES, [])]
    if len(names) < LARGE:
        groups.append((SMALL_GRAPH_LINES, []))
        groups += [(NARROWED_LINES, ["--signature", signature.key]) for signature in graph.signatures[-1:]]
        groups += [(NARROWED_LINES, ["--function", function.name]) for function in graph.functions[-1:]]
    return [
        shlex.join([*(str(words.get(word, word)) for word in line.split()), *options])
        for lines, options in groups
        for line in re.split(r"[;\n]", lines.strip())
    ]


def graph_files(shared):
    corpus = [path for path in sorted(shared.glob("corpus/*/**/*")) if path.is_file()]
    models = [path.parent for path in sorted(shared.glob("models/*/saved_model.pb"))]
    return [*corpus, *models, *sorted(ROOT.glob("samples/*")), *sorted(ROOT.glob("tests/cases/*"))]


def unpack(commit):
    """A folder with that commit's package. What its commands print is kept there for the next run."""
    folder = SCRATCH / subprocess.check_output(["git", "rev-parse", commit], cwd=ROOT, text=True).strip()
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", commit, "graphstat"], cwd=ROOT)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def run_with(package_folder, *arguments, jobs=""):
    command = [sys.executable, Path(__file__).with_name("release_worker.py"), *arguments]
    environment = os.environ | {"PYTHONPATH": str(package_folder)}
    return subprocess.run(command, input=jobs, env=environment, text=True, check=True, stdout=subprocess.PIPE).stdout


def record(package_folder, outputs):
    """Runs each command line with that folder's package, and writes what it prints to its file."""
    jobs = [f"{shlex.quote(str(file))} {line}\n" for line, file in outputs.items()]
    jobs.sort()  # by their hashes, which spreads the slow ones evenly
    cores = os.cpu_count()
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(lambda core: run_with(package_folder, "run", jobs="".join(jobs[core::cores])), range(cores)))


def output_files(folder, lines):
    folder.mkdir(exist_ok=True)
    return {line: folder / hashlib.sha256(line.encode()).hexdigest()[:20] for line in lines}


def without_new_keys(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_new_keys(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and old:
        return [without_new_keys(item, old[min(index, len(old) - 1)]) for index, item in enumerate(new)]
    return new


def comparable_lines(old, new):
    """Notes are advice for people, and may change. JSON may gain keys, so only the old ones count, each on a line."""
    texts = [re.sub(r"(?m)^note: .*\n", "", file.read_text(errors="replace")) for file in (old, new)]
    if all(text.startswith("{") for text in texts):
        (old_value, old_end), (new_value, new_end) = map(json.JSONDecoder().raw_decode, texts)
        del old_value["notes"]
        texts = [
            json.dumps(old_value, indent=0) + texts[0][old_end:],
            json.dumps(without_new_keys(new_value, old_value), indent=0) + texts[1][new_end:],
        ]
    return [text.splitlines() for text in texts]


def changed_lines(old, new):
    old_lines, new_lines = comparable_lines(old, new)
    changes = difflib.unified_diff(old_lines, new_lines, n=0, lineterm="")
    return [line for line in islice(changes, 2, None) if not line.startswith("@@")]


def corrections_for(line, old, new, changes, corrections):
    """The listed corrections for this command line, if together they cover all that changed in its output."""
    texts = {"command": line, "was": old.read_text(errors="replace"), "when": new.read_text(errors="replace")}
    listed = [c for c in corrections if all(re.search(c.get(key, ""), text) for key, text in texts.items())]
    covering = [next((c["what"] for c in listed if re.search(c["output"], change)), None) for change in changes]
    return set() if None in covering else set(covering)


def as_released(line, commit):
    """With the options that ask for the release's answer, where a default has changed since."""
    changes = CORRECTIONS.get("defaults", {}).get(commit, [])
    return " ".join([line, *(change["options"] for change in changes if re.search(change["command"], line))])


def main(commit, shared, pattern=""):
    release = unpack(commit)
    lost = set(run_with(release, "interface").splitlines()) - set(run_with(ROOT, "interface").splitlines())
    for promise in sorted(lost):
        print(f"LOST {promise}")

    files = [os.path.relpath(path) for path in graph_files(Path(shared))]
    lines = [line for path, other in zip(files, files[1:] + files, strict=False) for line in command_lines(path, other)]
    lines = [line for line in lines if re.search(pattern, line)]
    old, new = output_files(release / "outputs", lines), output_files(SCRATCH / "outputs", lines)
    record(release, {line: file for line, file in old.items() if not file.exists()})
    record(ROOT, {as_released(line, commit): file for line, file in new.items()})

    tally = Counter()
    for line in old:
        changes = old[line].read_bytes() != new[line].read_bytes() and changed_lines(old[line], new[line])
        if not changes:
            tally["the same"] += 1
            continue
        corrected = corrections_for(line, old[line], new[line], changes, CORRECTIONS.get(commit, []))
        tally.update([f"corrected: {what}" for what in corrected] or ["DIFFERENT"])
        if not corrected:
            print(f"DIFFERENT graphstat {line}", *(change[:200] for change in changes[:6]), sep="\n    ")
    for verdict, count in tally.most_common():
        print(f"{count:6,} of {len(old):,} {verdict}")
    return 1 if lost or tally["DIFFERENT"] or not tally else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
