import runpy
from pathlib import Path

import numpy as np
import pytest

import gnpkit

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


@pytest.mark.parametrize("script", ["battery.py", "battery_compiled.py"])
def test_the_batterys_policy_beats_the_timer(script):
    left = runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    learned, timed = left["learned"], left["timed"]
    assert timed.mean > 0
    assert learned.mean > timed.mean + 3 * np.hypot(learned.stderr, timed.stderr)


def test_the_two_batteries_are_the_same_task():
    plain, compiled = (runpy.run_path(str(EXAMPLES / name)) for name in ("battery.py", "battery_compiled.py"))
    scores = [
        gnpkit.evaluate(plain["timer"], make, 5).scores for make in (plain["make"], compiled["make"]().env)
    ]
    np.testing.assert_allclose(*scores)
