"""Ranks what stops models at each target, and measures how many of the refused ones have a remedy for every blocker.

Usage: rank_causes.py FOLDER, where the folder has models/, sizes/ and corpus/. The Keras applications are exported
to build/. Exits with 1 if the share misses its target.
"""

import csv
import shutil
import sys
from pathlib import Path

from refusals import BUILD, in_processes

APPLICATIONS = BUILD / "applications"


def export_application(name):
    import keras

    folder = APPLICATIONS / name
    getattr(keras.applications, name)(weights=None).export(str(folder), verbose=False)
    shutil.rmtree(folder / "variables")  # gigabytes in all, and no verdict depends on them
