import json
import re

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from odd_worlds import Crew, Quiz, always, policy_for
from pettingzoo.utils import parallel_to_aec

import gnpkit
from gnpkit.graph.genome import Choice, Graph
from gnpkit.judgments import ABOVE, Judgment
from gnpkit.worlds.catalogue import READY
from gnpkit.worlds.resolve import open_world

TWO = spaces.Discrete(2)


def names(source):
    interface = open_world(source).interface
    return [feature.name for feature in interface.features], list(interface.actions)


@pytest.mark.parametrize("name", READY)
def test_every_listed_world_plays_has_names_and_reopens_from_its_policy(name):
    policy = policy_for(name, always(0), {} if name.startswith("tileworld") else {"max_steps": 3})
    assert not re.search(r"obs|action", json.dumps([*names(name), policy.interface.roles[0].dimensions]))
    assert gnpkit.evaluate(policy, episodes=2, workers=1).episodes == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("CartPol-v1", "did you mean 'CartPole-v1'"),
        ("MiniGrid-Nothing-v0", "as in minigrid:MiniGrid-Nothing-v0"),
        ("absent.py:make", "there is no file absent.py"),
        ("my_env.py", "as in my_env.py:make"),
        ("no_such_package:make", "there is no module 'no_such_package'"),
        (lambda: 3, "must give a Gymnasium or PettingZoo environment.*type int"),
        (lambda: gymnasium.make_vec("CartPole-v1", 2), "give one environment"),
        ("CarRacing-v3", "27,648 numbers; the limit is 4,096.*ObservationWrapper"),
        (Quiz(spaces.Text(4), TWO), "has no numbers"),
        (Quiz(TWO, spaces.Dict(a=TWO)), "type Dict cannot be used.*ActionWrapper"),
        (Quiz(TWO, spaces.MultiBinary(40)), "too many actions"),
        (gnpkit.named(Quiz(TWO, TWO), features=["a", "b"]), "2 names for 1 features"),
        (gnpkit.named(Quiz(TWO, TWO), actions=["go", "go"]), "a name of its own"),
        (gnpkit.named(Quiz(TWO, TWO), ["door"], {"dor": "ab"}), "did you mean 'door'"),
        (gnpkit.named(Quiz(TWO, TWO), actions=["go", "stop"], idle="stp"), "did you mean 'stop'"),
    ],
)
def test_what_cannot_be_served_is_refused_with_advice(source, message):
    with pytest.raises(gnpkit.InputError, match=message):
        open_world(source)


def test_a_files_factory_takes_settings_and_runs_only_when_named(tmp_path):
    (tmp_path / "plant.py").write_text(
        "import gymnasium\ndef make(limit=3): return gymnasium.make('CartPole-v1', max_episode_steps=limit)"
    )
    source = f"{tmp_path}/plant.py:make"
    policy = policy_for(source, always(0), {"limit": 5})
    assert gnpkit.evaluate(policy, source, 2).mean == 5
    with pytest.raises(gnpkit.InputError, match="give --world"):
        gnpkit.evaluate(policy)
    with pytest.raises(gnpkit.InputError, match="did you mean 'limit'"):
        open_world(source, {"limt": 5})


def test_a_wrapper_that_changes_a_space_hides_only_that_spaces_names():
    def sensing():
        space = spaces.Box(-1, 1, (1,))
        return gymnasium.wrappers.TransformObservation(gymnasium.make("CartPole-v1"), lambda o: o[2:3], space)

    assert names(sensing) == (["obs[0]"], ["push_left", "push_right"])
    assert names(gnpkit.named(sensing(), features=["lean"]))[0] == ["lean"]
    assert names(gnpkit.named(gymnasium.make("FrozenLake-v1"), features=["place"]))[0] == ["place"]


def test_names_decide_what_is_a_category_and_the_policy_keeps_its_view():
    def make():
        return Quiz(spaces.Tuple([spaces.Discrete(30), spaces.Box(0, 1, (), np.int8)]), TWO, lambda _, a: a)

    env = gnpkit.named(make(), ["age", "door"], {"age": "number", "door": ["shut", "open"]}, idle="action_1")
    undecided = policy_for(env, Graph(0, ((Choice((0, 0), Judgment(ABOVE, (0,))),),)))
    assert [feature.values for feature in undecided.interface.features] == [(), ("shut", "open")]
    assert gnpkit.evaluate(undecided, make, 2).mean == 10


class Masking(gymnasium.Wrapper):
    def __init__(self):
        super().__init__(Quiz(TWO, spaces.Discrete(3)))

    def reset(self, **options):
        return super().reset(**options)[0], {"action_mask": np.int8([0, 1, 1])}

    def step(self, action):
        return *super().step(action)[:4], {"action_mask": [False, True, True]}


class MaskingByMethod(Quiz):
    def action_masks(self):
        return [False, True, True]


def actions_taken(env):
    gnpkit.evaluate(policy_for(env), env, 5, workers=1)
    return {action for _, action in env.unwrapped.taken}


def test_a_gymnasium_mask_is_obeyed_unless_the_metadata_says_otherwise():
    assert actions_taken(Masking()) == actions_taken(MaskingByMethod(TWO, spaces.Discrete(3))) == {1, 2}
    advisory = Masking()
    advisory.metadata = {"use_action_mask": False}
    assert actions_taken(advisory) == {0, 1, 2}
    assert not open_world("Taxi-v4").masked


@pytest.mark.parametrize("make", [Crew, lambda: parallel_to_aec(Crew("observation"))])
def test_control_picks_the_agents_that_play_and_score(make):
    def score(control):
        return gnpkit.evaluate(lambda seen: seen["wanted"], make, 10, world_settings={"control": control})

    assert [score(control).worst for control in ("pilot", "walker", ["walker_0", "pilot"])] == [6, 6, 8]
    with pytest.raises(gnpkit.InputError, match="did you mean 'pilot'"):
        score("pilt")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_random_opponents_are_repeatable_and_kept_with_the_policy():
    policy = policy_for("classic/tictactoe_v3", settings={"control": "player_1"})
    first = gnpkit.evaluate(policy, episodes=100, workers=1)
    assert first.scores.tolist() == gnpkit.evaluate(policy, "classic/tictactoe_v3", 100).scores.tolist()
    assert 0.1 < first.mean < 0.5  # the first player's edge in random play is 0.3
