"""Holds `check --for` to the real compiler and converters, on functions and models.

Usage: compare_targets.py FOLDER [PATTERN], where the folder has targets/ and models/ with recorded verdicts. Only the
cases whose name matches the regular expression are run. Exits with 1 if a figure misses its target.
"""

import hashlib
import json
import re
import sys
from collections import Counter
from functools import partial
from itertools import chain
from pathlib import Path

import real_targets
import target_models
from example_models import MODELS
from refusals import BUILD, Refusals, batches, in_processes

import graphstat

FILES = {"own": "target_functions.txt", "held out": "target_functions_held_out.txt"}
LEAST_AGREEMENT, MOST_MISSED = 0.95, 0.02


def function_case(group, expression):
    """Its set, name and folder, and the function that exports it."""
    folder = BUILD / "functions" / hashlib.sha256(expression.encode()).hexdigest()[:16]
    return group, expression, folder, partial(target_models.export, expression)


def own_cases():
    for group, file in FILES.items():
        yield from (function_case(group, expression) for expression in target_models.expressions(file))
    for name, export in MODELS.items():
        yield "own", name, BUILD / "models" / name, export


def recorded_cases(shared):
    """Each one's set, name, file, target and error."""
    for name, verdicts in json.loads((shared / "targets/expected.json").read_text()).items():
        for target, passes in verdicts.items():
            yield "shared", name, shared / f"targets/{name}.pb", target, "" if passes else "refused"
    for path in sorted(shared.glob("models/*.expected.json")):
        name, expected = path.name.split(".")[0], json.loads(path.read_text())
        if "jit_compile" in expected:
            folder = shared / expected.get("folder", f"models/{name}")
            yield "shared", name, folder, "xla", expected["jit_compile"].get("error", "")


def export_all(cases):
    for _, _, folder, export in cases:
        if not (folder / "saved_model.pb").exists():
            export(str(folder))


def real_errors(target, cases):
    refusals = Refusals(f"{target} of {real_targets.VERSIONS[target]}")
    tool = real_targets.TOOLS[target]
    return [
        (group, name, folder, target, refusals.of(name.encode(), partial(tool, str(folder))))
        for group, name, folder, _ in cases
    ]


def main(shared, pattern=""):
    cases = batches([case for case in own_cases() if re.search(pattern, case[1])], 25)
    in_processes(export_all, cases)
    judged = [case for case in recorded_cases(Path(shared)) if re.search(pattern, case[1])]
    for target in real_targets.TOOLS:
        judged += chain.from_iterable(in_processes(partial(real_errors, target), cases))

    tallies = {}
    for group, name, path, target, error in judged:
        if error.startswith(real_targets.CannotRunError.__name__):
            continue
        findings = graphstat.check(path, target=target)
        # The tools say only whether it converts, and not whether the result is the same.
        errors = [own.message for own in findings if own.severity == "error" and own.code != "changes-result"]
        is_unsure = any(finding.code == "unsure" for finding in findings)
        is_missed = bool(error and not errors)
        for key in ((target, group), (target, "all")):
            tally = tallies.setdefault(key, Counter())
            tally.update(cases=1, agree=bool(errors) == bool(error), fail=bool(error), missed=is_missed)
            tally.update(unsure=is_unsure and not errors, missed_but_unsure=is_missed and is_unsure)
        if bool(errors) != bool(error):
            verdict = f"{'UNSURE' if is_unsure else 'MISSED'} {target}" if error else f"FALSE ALARM {target}"
            print(f"{verdict} {name}\n    {' '.join((error or errors[0]).split())[:400]}")

    print("target  set        cases  agree  fail  no error for those (unsure)  unsure in all")
    for (target, group), t in sorted(tallies.items()):
        print(
            f"{target:7} {group:9} {t['cases']:6} {t['agree'] / t['cases']:6.1%} {t['fail']:5} "
            f"{t['missed']:19} ({t['missed_but_unsure']}) {t['unsure']:19}"
        )
    totals = [tally for (_, group), tally in tallies.items() if group == "all"]
    are_met = (t["agree"] >= LEAST_AGREEMENT * t["cases"] and t["missed"] <= MOST_MISSED * t["fail"] for t in totals)
    return 0 if totals and all(are_met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
