"""Small modules in each form of HLO's text, and what XLA's parser makes of them."""

import base64
import json
import re
from pathlib import Path

FOLDER = Path(__file__).parent / "formats/hlo"
_, *_PARTS = re.split(r"(?m)^### (.*)\n", (FOLDER / "forms.txt").read_text())
FORMS = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


def proto_of(name):
    return base64.b64decode(ANSWERS[name]["proto"])
