"""Write samples/jax with JAX, and record what XLA's parser makes of the texts in tests/formats/hlo/forms.txt."""

import base64
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

DUMPS = Path(tempfile.mkdtemp())
os.environ["XLA_FLAGS"] = f"--xla_dump_to={DUMPS} --xla_dump_hlo_as_text --xla_dump_hlo_as_proto"

import jax  # noqa: E402 (XLA reads the flags on import)
from jaxlib import xla_client  # noqa: E402

ROOT = Path(__file__).parent.parent
SAMPLES, TESTS = ROOT / "samples/jax", ROOT / "tests/formats/hlo"


def tagger(signal, kernel, recurrent, readout):
    """A convolution over time, a recurrent layer and a dense one."""

    def step(state, features):
        return jax.numpy.tanh(state @ recurrent + features), None

    with jax.named_scope("conv"):
        features = jax.lax.conv_general_dilated(signal, kernel, [1], "VALID", dimension_numbers=("NWC", "WIO", "WNC"))
    with jax.named_scope("rnn"):
        state, _ = jax.lax.scan(step, jax.numpy.zeros((2, 8)), features)
    with jax.named_scope("dense"):
        return state @ readout


def write_samples():
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")  # no local paths
    shapes = (2, 12, 4), (3, 4, 8), (8, 8), (8, 5)
    lowered = jax.jit(tagger).lower(*(jax.ShapeDtypeStruct(shape, "float32") for shape in shapes))
    lowered.compile()
    shutil.rmtree(SAMPLES, ignore_errors=True)
    SAMPLES.mkdir()
    (SAMPLES / "tagger.mlir").write_text(lowered.as_text())
    for ending in ("optimizations.txt", "optimizations.hlo.pb", "buffer-assignment.txt"):
        for path in DUMPS.glob(f"*.jit_tagger.*{ending}"):
            shutil.copy(path, SAMPLES)


def parsed(text):
    module = xla_client.hlo.hlo_module_from_text(text)
    return {
        "instructions": sum(len(computation.instructions()) for computation in module.computations()),
        "computations": len(module.computations()),
        "printed": module.to_string(),
        "proto": base64.b64encode(module.as_serialized_hlo_module_proto()).decode(),
    }


def write_answers():
    _, *parts = re.split(r"(?m)^### (.*)\n", (TESTS / "forms.txt").read_text())
    answers = dict(zip(parts[::2], map(parsed, parts[1::2]), strict=True))
    (TESTS / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    write_samples()
    write_answers()
    shutil.rmtree(DUMPS)
