import math

from troubled_worlds import Echo

import gnpkit
from gnpkit.training.log import Log


def test_the_log_gives_its_rows_back():
    rows = [
        {"generation": 1, "stage": "evolve", "steps": 2**40, "best": 2.0, "validation": None, "rate": 0},
        {"generation": 2, "stage": "tune", "steps": 2**41, "best": -math.inf, "validation": 0.0, "rate": 0.5},
    ]
    log = Log(rows)
    assert (len(log), repr(log.rows()), log.rows(-1), log.rows(0, 1)) == (2, repr(rows), rows[1:], rows[:1])


def test_a_generation_that_the_steps_cannot_pay_for_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr("gnpkit.engine.runner._MOST_SECONDS", 0)  # as if the episodes were slow
    result = gnpkit.train(Echo, method="gnp", steps=1000, workers=1, out=tmp_path)  # one takes 24,000
    assert 1000 <= result.steps <= 1108 and not result.log and "untrained" in result.remarks[-1]
    assert gnpkit.resume(tmp_path).summary() == result.summary()
    assert len(gnpkit.resume(tmp_path, Echo, generations=1, workers=1).log) == 1


def test_a_slow_world_shows_the_time_left_within_its_first_generation(capsys):
    settings = {"method": "gnp", "steps": 150, "test_episodes": 1, "workers": 1}
    gnpkit.train(lambda: Echo(wait=0.005), progress=True, **settings)
    assert " searching  0:00:" in capsys.readouterr().err
