"""Records what TensorFlow infers for each seeded one-op graph, and what running it gives."""

import json
from itertools import groupby
from pathlib import Path

from oracle import import_shapes, isolated, run

from tests.analyses.shapes.random_ops import cases

ANSWERS = Path(__file__).parent.parent / "tests/analyses/shapes/answers.jsonl"


def answers(draws):
    imports = isolated(lambda: [[import_shapes(case.whole), import_shapes(case.blurred)] for case in draws])
    runs = isolated(lambda: [run(case.whole) for case in draws])
    return [
        [*pair, ran]
        for pair, ran in zip(imports or [[None, None]] * len(draws), runs or [None] * len(draws), strict=True)
    ]


if __name__ == "__main__":
    groups = groupby(cases(), key=lambda case: case.key.rpartition("/")[0])
    ANSWERS.write_text(
        "".join(json.dumps([key, answers([*draws])], separators=(",", ":")) + "\n" for key, draws in groups)
    )
