"""Compile protos/ to the descriptor set that graphstat loads, so that users need no protoc.

With --check, fail if the committed set is out of date.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

ROOT = Path(__file__).parent.parent
TARGET = ROOT / "graphstat/formats/tensorflow/schema.desc"


def compile_protos() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "schema.desc")
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports"]
        subprocess.run(
            [*protoc, f"--descriptor_set_out={output}", "saved_model.proto", "hlo.proto", "checkpoint.proto"],
            cwd=ROOT / "protos",
            check=True,
        )
        return output.read_bytes()


if __name__ == "__main__":
    if "--check" not in sys.argv:
        TARGET.write_bytes(compile_protos())
    elif FileDescriptorSet.FromString(TARGET.read_bytes()) != FileDescriptorSet.FromString(compile_protos()):
        sys.exit(f"{TARGET.name} is out of date: run `make schema`")
