"""Checks, without TensorFlow or JAX, that the files made with them are current. With --run, makes them again.

generated.json holds a hash of each generator's sources and outputs as of its last run, so a change to either
without a new run is caught.
"""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
STAMPS = ROOT / "tools/generated.json"

# Each generator, with its other sources and its outputs.
GENERATORS = {
    "make_op_facts.py": ["tools/tf_facts.cc", "graphstat/ops/ops.jsonl", "graphstat/ops/[kx]*.jsonl"],
    "make_fixed_shapes.py": ["tests/analyses/shapes/one_op.py", "graphstat/ops/outputs.jsonl"],
    "make_shape_answers.py": [
        "tests/analyses/shapes/cases.txt",
        "tests/analyses/shapes/*_op*.py",
        "tests/analyses/shapes/answers.jsonl",
    ],
    "make_fold_answers.py": ["tests/analyses/shapes/awkward_values.py", "tests/analyses/shapes/fold_answers.jsonl"],
    "make_xla_answers.py": [
        "tools/xla_oracle.*",
        "tests/analyses/clusters/random_graphs.py",
        "tests/analyses/clusters/answers.json",
    ],
    "make_target_facts.py": [
        "tools/target_[ps]*",
        "tools/real_targets.py",
        "tools/tflite_facts.cc",
        *(f"graphstat/ops/targets/{target}.jsonl" for target in ("onnx", "tfjs", "tflite", "xla")),
    ],
    "make_int8_facts.py": [
        "tools/make_target_facts.py",
        "tools/target_probes.py",
        "tools/real_int8.py",
        "graphstat/ops/targets/tflite*.jsonl",
    ],
    "make_limit_exports.py": [
        "tools/target_models.py",
        "tools/real_targets.py",
        "tests/analyses/targets/limits.txt",
        "tests/analyses/targets/limit_*",
    ],
    "compare_remedies.py": [
        "tools/remedy_models.py",
        "tools/target_models.py",
        "tools/real_runs.py",
        "tools/run_tfjs.cjs",
        "tests/analyses/targets/remedy_*",
    ],
    "make_sized_exports.py": [
        "tools/sized_models.py",
        "tools/real_targets.py",
        "tests/analyses/targets/sized_exports/*",
    ],
    "make_micro_facts.py": ["tools/micro_probes.py", "tools/real_micro.py", "graphstat/ops/targets/micro.jsonl"],
    "make_tflite_schema.py": ["graphstat/formats/tflite/schema.json"],
    "make_checkpoints.py": ["tests/analyses/weights/checkpoints/*.json", "tests/analyses/weights/checkpoints/*/*"],
    "make_open_models.py": ["tools/open_models.py", "tests/analyses/shapes/open_models/*"],
    "make_samples.py": [
        "samples/*.pbtxt",
        "samples/*.mlir",
        "samples/*.tflite",
        "samples/[!j]*/*.pb",
        "samples/*/variables/*",
    ],
    "make_hlo.py": ["samples/jax/*", "tests/formats/hlo/forms.txt", "tests/formats/hlo/answers.json"],
}
PYTHONS = {"make_hlo.py": ROOT / ".venv-jax/bin/python"}


def stamp(generator):
    paths = [path for pattern in (f"tools/{generator}", *GENERATORS[generator]) for path in sorted(ROOT.glob(pattern))]
    return hashlib.sha256(b"".join(path.name.encode() + path.read_bytes() for path in paths)).hexdigest()


def main():
    stamps = json.loads(STAMPS.read_text()) if STAMPS.exists() else {}
    stale = [generator for generator in GENERATORS if stamps.get(generator) != stamp(generator)]
    if "--run" in sys.argv:
        for generator in stale:
            subprocess.run([PYTHONS.get(generator, sys.executable), ROOT / "tools" / generator], check=True)
        STAMPS.write_text(json.dumps({generator: stamp(generator) for generator in GENERATORS}, indent=2) + "\n")
    elif stale:
        sys.exit(f"Out of date: the output of {', '.join(stale)}. Run `make generate`.")


if __name__ == "__main__":
    main()
