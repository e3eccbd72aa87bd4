"""Worlds that break similar tools. Those that misbehave in a worker process are in tests/engine."""

import os
import re

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation
from odd_worlds import Crew, Quiz, always, policy_for
from pettingzoo.utils import parallel_to_aec

import gnpkit
from gnpkit.engine.runner import Runner
from gnpkit.judgments import SWITCH, Judgment
from gnpkit.judgments import Test as Check
from gnpkit.rules.pool import Pool, Rule
from gnpkit.worlds.resolve import open_world

TWO = spaces.Discrete(2)


def box(bound, size=2, dtype=np.float32):
    return spaces.Box(-bound, bound, (size,), dtype)


def trained(world, steps=20_000, **settings):
    return gnpkit.train(world, steps=steps, workers=1, test_episodes=50, **settings)


def test_spaces_that_start_below_zero_are_learned():
    signed = spaces.Discrete(3, start=-1)
    result = trained(Quiz(signed, signed, lambda seen, action: action == -seen))
    assert result.evaluation.mean == 10
    assert result.policy.interface.features[0].values == ("-1", "0", "1")
    assert [result.policy.agent().act(seen) for seen in (-1, 0, 1)] == [1, 0, -1]


@pytest.mark.parametrize(
    ("space", "members"),
    [
        (spaces.Discrete(3, start=-1), 3),
        (spaces.MultiDiscrete([2, 3], start=[-5, 7]), 6),
        (spaces.MultiDiscrete([[2, 1], [1, 2]], dtype=np.int8), 4),
        (spaces.MultiBinary(3), 8),
        (spaces.MultiBinary([2, 1]), 4),
        (spaces.Box(-1, 1, (2,), np.int32), 9),
        (spaces.Box(np.float32([0.1, -7]), np.float32([0.3, -6])), 9),
        (spaces.Box(0, 1, (), np.float16), 7),
    ],
    ids=str,
)
def test_every_action_is_reached_and_stays_in_its_space(space, members):
    env = Quiz(space, space)
    policy = policy_for(env)
    gnpkit.evaluate(policy, env, 20, workers=1)
    assert len({np.asarray(action).tobytes() for _, action in env.taken}) == members
    assert all(space.contains(policy.agent(seed).act(space.sample())) for seed in range(20))


def test_values_are_read_from_where_their_space_starts():
    env = Quiz(
        spaces.MultiDiscrete([2, 3], start=[-5, 7]), TWO, lambda seen, action: action == (seen[1] == 9)
    )
    interface = open_world(env).interface
    rule = Rule((Check(0, Judgment(SWITCH, (1,)), (interface.features[1].values.index("9"),)),), 1, 1.0)
    assert gnpkit.evaluate(policy_for(env, Pool((rule,))), env, 5, workers=1).worst == 10


def test_nested_spaces_are_flattened_and_text_is_ignored():
    arm = spaces.Dict(angle=box(1), grip=spaces.Tuple([TWO, spaces.MultiBinary(2)]))
    space = spaces.Dict(arm=arm, mission=spaces.Text(5))
    result = trained(
        Quiz(space, TWO, lambda seen, action: action == seen["arm"]["grip"][1][1], steps=5), 5000
    )
    names = [feature.name for feature in result.policy.interface.features]
    assert names == ["arm.angle[0]", "arm.angle[1]", "arm.grip[0]", "arm.grip[1][0]", "arm.grip[1][1]"]
    assert any("'mission' is ignored" in remark for remark in result.remarks)
    assert result.evaluation.mean == 5


@pytest.mark.parametrize(
    ("bound", "middle", "span"),
    [(1, 0, 1), (np.inf, 0, 1), (3.4e38, 0, 1), (np.inf, 0, 1e-6), (np.inf, 5, 1e-6), (np.inf, 1e9, 1e9)],
)
def test_odd_bounds_and_scales_are_learned_like_tidy_ones(bound, middle, span):
    env = Quiz(
        box(bound, dtype=np.float64),
        TWO,
        lambda seen, action: action == (seen[1] > middle + 0.2 * span),
        lambda random: np.array([0.7, middle + span * random.uniform(-0.5, 0.5)]),  # one is constant
    )
    assert trained(env).evaluation.mean > 9.5


def test_an_integer_box_of_category_codes_is_learned():
    env = Quiz(
        spaces.Box(0, 255, (2,), np.uint8),
        TWO,
        lambda seen, action: action == (seen[0] in (7, 90)),
        lambda random: random.choice(np.uint8([3, 7, 40, 90, 200]), 2),
    )
    assert trained(env).evaluation.mean == 10


def test_histories_hold_copies_of_an_array_that_changes_in_place():
    shown, history = np.zeros(1, np.int64), []

    def draw(random):
        shown[0] = random.integers(2)
        history.append(shown[0])
        return shown

    env = Quiz(spaces.MultiDiscrete([2]), TWO, draw=draw, steps=30)
    repeat_last = policy_for(env, Pool((Rule((Check(1, Judgment(SWITCH, (0,)), (1,)),), 1, 1.0),)))
    history.clear()
    with Runner(open_world(env), 1) as runner:
        runner.play(repeat_last.controller, np.array([3]))
    assert [action for _, action in env.taken] == [0, *history[-31:-2]]
    agent, random = repeat_last.agent(), np.random.default_rng(0)
    assert [agent.act(draw(random)) for _ in range(30)] == [0, *history[-30:-1]]


class Spoilt(gymnasium.Wrapper):
    """Goes wrong in the fourth step of a late episode."""

    def __init__(self, spoil):
        super().__init__(gnpkit.named(Quiz(box(1), TWO, lambda seen, action: action), features=["x", "tilt"]))
        self.spoil, self.episodes = spoil, 0

    def reset(self, *, seed=None, options=None):
        self.last_seed, self.episodes = seed, self.episodes + 1
        return super().reset(seed=seed)

    def step(self, action):
        seen, reward, *rest = super().step(action)
        if self.episodes >= 300 and self.env.left == 6:
            seen, reward = self.spoil(seen, reward)
        return seen, reward, *rest


def burst(seen, reward):
    raise ArithmeticError("a pipe burst")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda seen, reward: (seen, np.nan), "a reward of nan"),
        (lambda seen, reward: (seen, -np.inf), "a reward of -inf"),
        (lambda seen, reward: (seen * [1, np.nan], reward), "feature 'tilt' is nan"),
        (lambda seen, reward: (np.array([np.inf, 0]), reward), "feature 'x' is inf"),
        (burst, "ArithmeticError: a pipe burst"),
    ],
)
def test_a_fault_stops_the_run_with_its_place_and_keeps_what_was_learned(spoil, message, tmp_path):
    env = Spoilt(spoil)
    with pytest.raises(gnpkit.WorldError) as caught:
        trained(env, out=tmp_path / "run")
    assert f"{message} at step 4 of the episode with seed {env.last_seed}" in str(caught.value)
    assert gnpkit.evaluate(gnpkit.load(tmp_path / "run"), env.env, 20, workers=1).mean > 7
    if spoil is burst:
        assert pytest.ExceptionInfo.from_exception(caught.value.__cause__).traceback[-1].name == "burst"


def test_an_episode_that_never_ends_is_cut_at_a_stated_and_settable_cap():
    env = Quiz(TWO, TWO, lambda seen, action: 1, draw=lambda random: 0, steps=-1)
    assert "cut at 10,000 steps; world.max_steps" in open_world(env).remarks[0]
    assert gnpkit.evaluate(policy_for(env), env, 1, workers=1).mean == 10_000
    assert trained(env, 500, world_settings={"max_steps": 7}).evaluation.mean == 7


@pytest.mark.parametrize("form", [lambda env: env, parallel_to_aec], ids=["Parallel", "AEC"])
@pytest.mark.parametrize("mask_in", ["info", "observation"])
def test_agents_finish_apart_share_by_space_and_obey_masks(form, mask_in):
    crew = Crew(mask_in)
    policy = policy_for(form(crew))
    assert [role.agents for role in policy.interface.roles] == [("walker_0", "walker_1"), ("pilot",)]
    gnpkit.evaluate(policy, form(crew), 20, workers=1)
    assert [len(actions) for actions in crew.taken] == [3, 3, 2, 2, 1, 1] * 20
    assert {actions["pilot"] for actions in crew.taken} == {0, 1, 2, 3}


def test_agents_with_different_spaces_all_learn():
    result = trained(Crew)
    assert result.evaluation.mean == 12
    assert result.policy.agent(name="pilot").act({"wanted": 3}) == 3
    assert result.policy.agent(name="walker_1").act({"wanted": 2}, mask=[1, 1, 0]) != 2
    with pytest.raises(gnpkit.InputError, match="give a name: walker_0, walker_1, pilot"):
        result.policy.agent()


def test_a_lambda_and_a_notebook_class_work_in_spawned_processes():
    notebook = {"__name__": "__main__", "gymnasium": gymnasium, "pid": os.getpid}
    exec("class Paid(gymnasium.RewardWrapper):\n    def reward(self, reward): return pid()", notebook)

    world = open_world(lambda: notebook["Paid"](gymnasium.make("CartPole-v1", max_episode_steps=1)))
    controller = policy_for(world, always(0)).controller
    with Runner(world, 2) as runner:
        runner.warm_up(controller)
        assert min(scores := runner.play(controller, np.arange(4)).scores) > 0
    assert os.getpid() not in scores


@pytest.mark.parametrize(
    ("other", "difference"),
    [
        ("Acrobot-v1", "its observation is Box(shape (6,)), and the policy's is Box(shape (4,))"),
        (
            Quiz(box(1, 4), spaces.Discrete(3)),
            "its action is Discrete(0 to 2), and the policy's is Discrete(0 to 1)",
        ),
        (Quiz(box(1, 4), spaces.Discrete(2, start=1)), "its action is Discrete(1 to 2)"),
        (Quiz(spaces.Dict(pole=box(1, 4)), TWO), "its observation is Dict(pole)"),
        ("tileworld", "its observation is MultiDiscrete"),
        (Crew, "its number of kinds of agent is 2"),
    ],
)
def test_a_world_with_other_spaces_is_refused_with_the_difference(other, difference):
    with pytest.raises(gnpkit.InputError, match=re.escape(difference)):
        gnpkit.evaluate(policy_for("CartPole-v1", always(0)), other)


def test_a_world_with_the_same_spaces_and_other_names_is_accepted():
    def unnamed():
        return TransformObservation(gymnasium.make("CartPole-v1"), lambda seen: seen, box(9, 4))

    policy = policy_for("CartPole-v1", always(0))
    assert gnpkit.evaluate(policy, unnamed, 5).mean == gnpkit.evaluate(policy, episodes=5).mean
