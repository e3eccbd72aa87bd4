import json
import threading

import numpy as np
import pytest
from gymnasium import spaces
from odd_worlds import Quiz
from typer.testing import CliRunner

import gnpkit
from gnpkit.cli import app


def quiz(draw=None, marks=lambda seen, action: action, steps=10, **attributes):
    env = Quiz(spaces.Box(-1, 1, (2,), np.float64), spaces.Discrete(2), marks, draw, steps)
    vars(env).update(attributes)
    return gnpkit.named(env, features=["x", "tilt"])


def test_a_sound_world_is_described_and_draws_no_complaint():
    checkup = gnpkit.check(quiz(), seconds=0.1)
    assert (checkup.problems, checkup.warnings, checkup.episode_steps) == ([], [], 10)
    assert checkup.random_score.mean == pytest.approx(5, abs=2)
    assert "tilt  a number, seen from -" in str(checkup)


@pytest.mark.parametrize(
    ("env", "problem"),
    [
        (quiz(lambda random: np.array([0, np.nan])), "feature 'tilt' is nan at step 0"),
        (quiz(marks=lambda seen, action: np.inf), "a reward of inf at step 1 of the episode with seed 0"),
        (quiz(lambda random: np.zeros(3)), "has shape (3,), not (2,)"),
        (quiz(marks=lambda seen, action: {}[7]), "raised KeyError: 7 at step 1 of the episode with seed 0"),
        (quiz(step=lambda action: (np.zeros(2), 0.0, False, {})), "expected 5, got 4"),
        (quiz(reset=lambda seed: np.zeros(2)), "reset must return (observation, info)"),
        (quiz(action_masks=lambda: [0, 0]), "leaves no action"),
        (Quiz(spaces.Discrete(2), spaces.Discrete(2), draw=lambda random: 2), "outside its space of 2"),
    ],
)
def test_problems(env, problem):
    checkup = gnpkit.check(env, seconds=0.02)
    assert not checkup.ok
    assert problem in checkup.problems[0]


@pytest.mark.parametrize(
    ("env", "warning"),
    [
        (quiz(lambda random: np.random.default_rng().random(2)), "runs cannot be repeated"),
        (quiz(lambda random: random.random(2) * [1, 9]), "outside its Box of -1 to 1"),
        (quiz(lambda random: random.random(2) * [0, 1]), "never changed: x"),
        (quiz(marks=None), "every random episode scored the same"),
        (quiz(steps=-1), "never end"),
        (quiz(lock=threading.Lock()), "cannot be sent to worker processes"),
        (Quiz(spaces.Discrete(2), spaces.Discrete(2)), "no names"),
        (Quiz(spaces.Discrete(40), spaces.Discrete(2)), "values={'obs': 'number'}"),
        ("classic/tictactoe_v3", "name one side in world.control"),
    ],
)
def test_warnings(env, warning):
    checkup = gnpkit.check(env, seconds=0.05)
    assert checkup.ok
    assert warning in " ".join(checkup.warnings)


def test_the_commands(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, arguments)

    found = json.loads(run("check", "CartPole-v1", "--seconds", "0.05", "--json").stdout)
    assert found["ok"]
    assert found["actions"] == ["push_left", "push_right"]
    assert found["twin_steps_per_second"] > 0 < found["steps_per_second"]
    (tmp_path / "bad.py").write_text(
        "import gymnasium as g\n"
        "def make(): return g.wrappers.TransformReward(g.make('CartPole-v1'), lambda r: print(r) or r / 0)"
    )
    broken = run("check", f"{tmp_path}/bad.py:make", "--json")
    assert broken.exit_code == 2
    assert "ZeroDivisionError" in json.loads(broken.stdout)["problems"][0]
    assert 'bad.py", line 2' in broken.stderr
    assert "\ntileworld-dynamic  " in run("worlds").stdout
