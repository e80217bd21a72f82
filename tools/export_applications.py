"""Exports each Keras application to build/applications, for rank_causes.py."""

import inspect
import shutil
import tempfile
from pathlib import Path

import keras
from refusals import BUILD


def main():
    for name, build in inspect.getmembers(keras.applications, inspect.isfunction):
        folder = BUILD / "applications" / name
        if folder.exists():
            continue
        with tempfile.TemporaryDirectory() as exported:
            build(weights=None).export(exported, verbose=False)
            folder.mkdir(parents=True)
            # The weights are gigabytes in all, and no verdict depends on them.
            shutil.copy(Path(exported, "saved_model.pb"), folder)
        keras.backend.clear_session()


if __name__ == "__main__":
    main()
