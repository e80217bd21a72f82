"""Write tests/analyses/clusters/answers.json: a digest of what TensorFlow's passes make of each seeded random graph."""

import json
import os
import subprocess
import sys
from pathlib import Path

ANSWERS = Path(__file__).parent.parent / "tests/analyses/clusters/answers.json"
SEEDS = range(10_000, 10_100)


def answers():
    import compare_xla

    from tests.analyses.clusters.random_graphs import digest

    return {seed: digest(compare_xla.xla_oracle.clusters(compare_xla.random_graph_def(seed))) for seed in SEEDS}


def in_own_process(target):
    return json.loads(subprocess.check_output([sys.executable, __file__], env={**os.environ, "TARGET": target}))


if __name__ == "__main__":
    if "TARGET" in os.environ:
        print(json.dumps(answers()))
    else:
        ANSWERS.write_text(json.dumps({target: in_own_process(target) for target in ("cpu", "gpu")}, indent=1) + "\n")
