"""Exports the models of example_models.py, runs each in TensorFlow, and scores the predicted clusters.

Usage: compare_runs.py FOLDER, where the folder has oracle/as_run.py. The exports and their dumps are kept in build/.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(sys.argv[1], "oracle")))
import as_run  # isort: skip (it sets TensorFlow's flags)
from example_models import MODELS
from run_scores import are_good, score

EXPORTS = Path(__file__).parent.parent / "build/models"

if __name__ == "__main__":
    scores = []
    for name, export in MODELS.items():
        folder, dump = EXPORTS / name, EXPORTS / f"{name}.pbtxt"
        if not dump.exists():
            export(str(folder))
            dump.write_text(as_run.marked(folder))
        scores.append(score(folder, dump))
        print(f"{name:20} {scores[-1]}", flush=True)
    sys.exit(0 if are_good(scores) else 1)
