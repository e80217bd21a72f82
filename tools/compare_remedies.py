"""Runs each remedy's pairs through the real tools, and records the results. Exits with 1 if a remedy doesn't work.

Usage: compare_remedies.py [PATTERN]. With a regular expression, only the pairs of that name are run, and none recorded.
"""

import base64
import hashlib
import json
import lzma
import re
import shutil
import sys
from functools import partial
from itertools import chain

import numpy as np
import real_runs
import real_targets
import tensorflow as tf
from make_limit_exports import as_text
from refusals import BUILD, Refusals, batches, in_processes
from remedy_models import export, exported_values

from graphstat.ops.remedies import remedies
from tests.analyses.targets.remedy_pairs import PAIRS, RESULTS

SIDES = ("before", "after")
# As shares of the largest value.
ROUNDING, QUANTIZATION = 1e-4, 0.05


def source_of(pair, side):
    return getattr(pair, side), dict(pair.feed) if side == "after" else {}, pair.options(side)


def folder_of(pair, side):
    return BUILD / "remedies" / hashlib.sha256(repr(source_of(pair, side)).encode()).hexdigest()[:16]


def export_all(sides):
    for pair, side in sides:
        expression, feed, options = source_of(pair, side)
        shutil.rmtree(folder_of(pair, side), ignore_errors=True)
        export(expression, str(folder_of(pair, side)), feed, options)


def run(pair, side, target):
    folder = folder_of(pair, side)
    options = pair.options(side) | {"no_floats": "stays-float" in remedies()[pair.row].codes}
    result = real_runs.TOOLS[target](str(folder), exported_values(folder)[0], options)
    if side == "after":
        is_quantized = target == "tflite-int8" or "quantize" in options
        require_same(pair, np.asarray(result), QUANTIZATION if is_quantized else ROUNDING)


def require_same(pair, result, share):
    """As the function from before the change, in TensorFlow."""
    wanted = exported_values(folder_of(pair, "before"))[1]
    found = np.asarray(eval(pair.then, {"tf": tf, "y": result}))
    assert found.shape == wanted.shape, f"Its shape is {found.shape}, not {wanted.shape}."
    if wanted.dtype == object:
        np.testing.assert_array_equal(found, wanted)
    else:
        difference, allowed = np.abs(found - wanted).max(), pair.within + share * np.abs(wanted).max()
        assert pair.differs == (not difference <= allowed), f"The values differ by {difference}."


def errors(runs):
    refusals = Refusals(f"remedies of {real_targets.VERSIONS['xla']}")
    found = []
    for pair, side, target in runs:
        key = repr((pair._replace(name="", targets=None), side, target)).encode()
        error = refusals.of(key, partial(run, pair, side, target))
        found.append(((pair.name, side, target), " ".join(error.split())))
    return found


def result_of(before, after):
    if after.startswith(real_runs.CannotRunHereError.__name__):
        after = "converts"
    return {"before": before.partition(":")[0] or "works", "after": after or "works"}


def file_of(pair, side, target):
    folder = folder_of(pair, side)
    return base64.b64encode((folder / "model.tflite").read_bytes()).decode() if target == "micro" else as_text(folder)


def main(pattern=""):
    pairs = [pair for pair in PAIRS if re.search(pattern, pair.name)]
    sides = {folder_of(pair, side): (pair, side) for pair in pairs for side in SIDES}
    in_processes(export_all, batches([own for folder, own in sides.items() if not (folder / "values").exists()], 25))
    jobs = []
    for target in real_runs.TOOLS:
        runs = [(pair, side, target) for pair in pairs if target in pair.targets for side in SIDES]
        jobs += batches(runs, 1 if target == "clusters" else 30)
    said = dict(chain.from_iterable(in_processes(errors, jobs)))

    results, failures = {}, 0
    for pair in pairs:
        for target in pair.targets:
            before, after = (said[pair.name, side, target] for side in SIDES)
            result = result_of(before, after)
            is_shown = bool(before) and result["after"] in ("works", "converts")
            failures += not is_shown
            print(f"{'ok' if is_shown else 'FAILED':6} {pair.name}, {target}")
            print(f"       before: {before[:200] or 'works'}\n       after:  {result['after'][:400]}")
            files = {side: file_of(pair, side, target) for side in SIDES}
            results[f"{pair.name}, {target}"] = result | {"files": files}
    print(f"{len(results) - failures} of {len(results)} runs show that the remedy works.")
    if not pattern:
        RESULTS.write_bytes(lzma.compress(json.dumps(results).encode(), preset=9 | lzma.PRESET_EXTREME))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
