"""Compares `check --for micro` and `arena_bytes` with the real TensorFlow Lite Micro. Exits with 1 if they fall short.

Usage: compare_micro.py SHARED [SET...]
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from micro_scores import are_good, case_of, score
from real_micro import verdict

import graphstat

CONVERTED = ("keras", "functions", "keras_held_out", "functions_held_out")


def compare(title, paths):
    real = {path: verdict(path.read_bytes()) for path in paths}
    cases = {path: case_of(path, own.loads, own.head) for path, own in real.items()}
    print(f"{title}: {score(cases.values())}")
    for path, case in cases.items():
        if not (case.has_right_verdict and case.is_exact):
            print(f"  {path.name}: {case} {real[path].said[:150]}")
    if tails := {path: own.total - own.head for path, own in real.items() if own.loads}:
        per_op = [tail / max(operators(path), 1) for path, tail in tails.items()]
        print(f"  The rest of the arena: {spread(tails.values())} bytes, or {spread(per_op)} for each op", flush=True)
    return are_good(cases.values())


def operators(path):
    return sum(row.count for row in graphstat.count_ops(path).ops)


def spread(numbers):
    return f"{min(numbers):,.0f} to {max(numbers):,.0f} (median {statistics.median(numbers):,.0f})"


def compare_converted(name):
    """TensorFlow has a process of its own, as one that has loaded it can't fork."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).with_name("micro_models.py"), name, folder]
        subprocess.run(command, check=True, capture_output=True)
        return compare(name, sorted(Path(folder).iterdir()))


def main(shared, *only):
    shared_files = sorted(Path(shared, "tflite").rglob("*.tflite"))
    names = only or ("shared", *CONVERTED)
    results = [compare(name, shared_files) if name == "shared" else compare_converted(name) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
