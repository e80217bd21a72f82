"""No answer changes unseen."""

import pytest

from tests.answers import record
from tests.build import SAMPLES


@pytest.mark.parametrize("name", record.NAMES)
def test_the_answers_are_the_recorded_ones(name):
    recorded = (record.FOLDER / f"{name}.txt").read_text(encoding="utf-8")
    assert record.answers(name) == recorded, "If the change is meant, run `make answers` and read the difference."


def test_every_sample_has_answers():
    assert sorted(record.SAMPLES) == sorted(path.name for path in SAMPLES.iterdir())
