"""Ranks what stops models at any target, and counts the refused models that have an answer for every blocker.

Usage: rank_causes.py FOLDER, where the folder has models/, sizes/ and corpus/. Run export_applications.py first.
Exits with 1 if the share misses its target.
"""

import csv
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from refusals import BUILD

import graphstat
from graphstat.analyses.targets import TARGETS
from graphstat.commands.check import converted
from graphstat.ops.remedies import remedies

LEAST_ANSWERED = 0.9
ROWS = {row.text: name for name, row in remedies().items()}


def files(shared):
    """By set."""
    with open(shared / "corpus/MANIFEST.tsv") as manifest:
        corpus = [shared / "corpus" / row["file"] for row in csv.DictReader(manifest, delimiter="\t")]
    return {
        "models": sorted(shared.glob("models/*/")),
        "sizes": sorted([*shared.glob("sizes/*/"), *shared.glob("sizes/*.tflite")]),
        "applications": sorted(BUILD.glob("applications/*/")),
        "corpus": corpus,
    }


def blockers(path):
    """At all targets. None for a file that is no graph, or has a fault that has nothing to do with a target."""
    with suppress(graphstat.GraphstatError):
        graph = graphstat.load(path)
        targets = converted.TARGETS if graph.schedules else TARGETS
        findings = (own for target in targets for own in graphstat.check(graph, target=target))
        errors = [own for own in findings if own.severity == "error"]
        return errors if all(own.target for own in errors) else None
    return None


def tally_of(errors):
    if errors is None:
        return Counter(left_out=1)
    if not errors:
        return Counter(models=1)
    is_answered = all(own.remedy in ROWS for own in errors)
    is_tested = is_answered and all(remedies()[ROWS[own.remedy]].is_known for own in errors)
    return Counter(models=1, refused=1, tested=is_tested, answered=is_answered)


def main(shared):
    tallies, stopped = defaultdict(Counter), defaultdict(set)
    for group, paths in files(Path(shared)).items():
        for path in paths:
            errors = blockers(path)
            tallies[group].update(tally_of(errors))
            for error in errors or ():
                stopped[ROWS.get(error.remedy, f"NO REMEDY: {error.message}")].add(path)
    for cause, paths in sorted(stopped.items(), key=lambda item: (-len(item[1]), item[0])):
        print(f"{len(paths):4} {cause}")

    total = tallies["all"] = sum(tallies.values(), Counter())
    print("\nset           left out  models  refused  all tested  all tested or none known")
    for group, t in tallies.items():
        tested, answered = (f"{t[key]} ({t[key] / max(t['refused'], 1):.1%})" for key in ("tested", "answered"))
        print(f"{group:13} {t['left_out']:8} {t['models']:7} {t['refused']:8} {tested:>11} {answered:>25}")
    return 0 if total["answered"] >= LEAST_ANSWERED * total["refused"] else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
