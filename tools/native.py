"""Builds a C++ file against the installed TensorFlow, and loads it. Needs g++."""

import ctypes
import hashlib
import subprocess
from pathlib import Path

import tensorflow as tf

TOOLS = Path(__file__).parent
BUILD = TOOLS.parent / "build/native"


def load(name):
    source = TOOLS / name
    built = BUILD / f"{source.stem}-{tf.__version__}-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}.so"
    if not built.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags(), "-l:libtensorflow_cc.so.2"]
        subprocess.run(["g++", "-O1", "-DNDEBUG", "-w", "-shared", "-fPIC", source, "-o", built, *flags], check=True)
    return ctypes.CDLL(str(built))
