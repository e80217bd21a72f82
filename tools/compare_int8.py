"""Holds `check --for tflite-int8` to the full-integer converter, on functions and models.

Usage: compare_int8.py [PATTERN]. Only the cases whose name matches the regular expression are run. Exits with 1 if
a figure misses its target.
"""

import re
import sys
from collections import Counter, defaultdict
from functools import partial
from itertools import chain

import real_int8
import target_models
from compare_targets import LEAST_AGREEMENT, export_all, function_case, own_cases
from int8_findings import foreseen_float_ops
from real_targets import VERSIONS, CannotRunError
from refusals import Refusals, batches, in_processes

import graphstat

FILES = {"own": "target_functions_int8.txt", "held out": "target_functions_int8_held_out.txt"}


def all_cases():
    """Each name once. One that was used in development isn't held out."""
    more = [function_case(group, line) for group, file in FILES.items() for line in target_models.expressions(file)]
    cases = sorted([*own_cases(), *more], key=lambda case: case[0] == "own")
    return list({case[1]: case for case in cases}.values())


def real_answers(cases):
    refusals = Refusals(f"tflite-int8 of {VERSIONS['tflite']}")
    return [
        (group, name, folder, refusals.of(name.encode(), partial(real_int8.convert_saved_model, str(folder))))
        for group, name, folder, _ in cases
    ]


def scores(real, foreseen):
    """Each is a list of the ops that stay in float, or None for a refusal."""
    found = Counter(cases=1, refused=real is None, refusal=(real is None) == (foreseen is None))
    if real is not None:
        found.update(convert=1, in_float=bool(real), same_ops=real == foreseen)
        found.update(float=foreseen is not None and bool(real) == bool(foreseen))
    return found


def main(pattern=""):
    cases = batches([case for case in all_cases() if re.search(pattern, case[1])], 25)
    in_processes(export_all, cases)
    tallies = defaultdict(Counter)
    for group, name, folder, answer in chain.from_iterable(in_processes(real_answers, cases)):
        if answer.startswith(CannotRunError.__name__):
            continue
        real = real_int8.float_ops_in(answer)
        foreseen = foreseen_float_ops(graphstat.check(folder, target="tflite-int8"))
        for key in (group, "all"):
            tallies[key].update(scores(real, foreseen))
        if real != foreseen:
            print(f"{group}: {name}\n    foreseen: {foreseen}, real: {' '.join(answer.split())[:300] or []}")

    print("set       cases  refused  right about it  convert  with floats  right about it  same ops")
    for group, t in sorted(tallies.items()):
        convert = t["convert"] or 1
        print(
            f"{group:8} {t['cases']:6} {t['refused']:8} {t['refusal'] / t['cases']:15.1%} {t['convert']:8} "
            f"{t['in_float']:12} {t['float'] / convert:15.1%} {t['same_ops'] / convert:9.1%}"
        )
    t = tallies["all"]
    are_met = t["refusal"] >= LEAST_AGREEMENT * t["cases"] and t["float"] >= LEAST_AGREEMENT * t["convert"]
    return 0 if t["cases"] and are_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
