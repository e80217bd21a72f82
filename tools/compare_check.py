"""Compares `check` with TensorFlow's importer, in both directions. Usage: compare_check.py FILE..."""

import re
import sys
from collections import Counter

import tensorflow as tf
from oracle import isolated, read_graph_def

import graphstat


def refusal(graph_def):
    """The importer's message, or an empty one. The names in dumps are first made ones that it allows."""
    for node in graph_def.node:
        node.name = re.sub("^_", "internal_", node.name)
        node.input[:] = [re.sub(r"^(\^?)_", r"\1internal_", written) for written in node.input]
    try:
        with tf.Graph().as_default():
            tf.import_graph_def(graph_def, name="")
    except Exception as error:
        return str(error).split("\n")[0][:160] or type(error).__name__
    return ""


if __name__ == "__main__":
    totals = Counter()
    for path in sys.argv[1:]:
        if (graph_def := read_graph_def(path)) is None:
            continue
        message = isolated(lambda: refusal(graph_def))
        findings = graphstat.check(graphstat.load(graph_def))
        errors = [finding for finding in findings if finding.severity == "error"]
        outcome = f"TensorFlow {'imports' if message == '' else 'refuses'}, {'an' if errors else 'no'} error"
        totals[outcome] += 1
        if bool(errors) == (message == ""):
            print(f"{path}: {outcome}: {errors[0] if errors else message} {sorted({f.code for f in findings})}")
    print(*(f"{count:4} {outcome}" for outcome, count in sorted(totals.items())), sep="\n")
