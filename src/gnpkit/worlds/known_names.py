"""Names for the environments that come with Gymnasium, MiniGrid and mpe2."""

from collections.abc import Callable
from importlib import import_module
from itertools import product
from typing import Any

_PUSHES = ("push_left", "coast", "push_right")
_STOPS = ("red", "green", "yellow", "blue")
_LANDER = ("x", "y", "x_speed", "y_speed", "angle", "spin", "left_leg_down", "right_leg_down")
_JOINTS = [f"leg{leg}_{part}" for leg in "12" for part in ("hip", "hip_speed", "knee", "knee_speed", "down")]
_WALKER = ("angle", "spin", "x_speed", "y_speed", *_JOINTS, *(f"lidar{ray}" for ray in range(10)))


def _words(features: tuple[str, ...], actions: tuple[str, ...]) -> Callable[[Any], dict[str, Any]]:
    return lambda env: {"feature_names": features, "action_names": actions}


def _lander(env: Any) -> dict[str, Any]:
    engines = ("coast", "fire_left", "fire_main", "fire_right")
    return _words(_LANDER, ("main_engine", "side_engines") if env.continuous else engines)(env)


def _grid(rows: int, columns: int, actions: tuple[str, ...]) -> dict[str, Any]:
    cells = [f"row{row}_col{column}" for row, column in product(range(rows), range(columns))]
    return {"feature_names": ("cell",), "value_names": {"cell": cells}, "action_names": actions}


def _taxi(env: Any) -> dict[str, Any]:
    states = [
        f"row{row}_col{column}_{(*_STOPS, 'aboard')[passenger]}_to_{_STOPS[destination]}"
        for row, column, passenger, destination in map(env.decode, range(env.observation_space.n))
    ]
    actions = ("south", "north", "east", "west", "pick_up", "drop_off")
    # Its mask only marks the moves that change nothing, and a policy that leaned on it would need it to act.
    return {
        "feature_names": ("state",),
        "value_names": {"state": states},
        "action_names": actions,
        "use_action_mask": False,
    }


def _blackjack(env: Any) -> dict[str, Any]:
    values = {"hand": "number", "dealer_card": "number", "usable_ace": ("no", "yes")}
    return {"feature_names": tuple(values), "value_names": values, "action_names": ("stick", "hit")}


def _particles(env: Any) -> dict[str, Any]:
    agents, landmarks = env.world.agents, env.world.landmarks
    walkers = [agent.name for agent in agents if agent.movable and agent.silent]
    names: dict[str, Any] = {
        "action_names": dict.fromkeys(walkers, ("stay", "left", "right", "down", "up")) or None
    }
    others = range(len(agents) - 1)
    places = [f"landmark{n}" for n in range(len(landmarks))] + [f"other{n}" for n in others]
    features = [f"{place}_{axis}" for place in places for axis in "xy"]
    features = [
        "x_speed",
        "y_speed",
        "x",
        "y",
        *features,
        *(f"other{n}_says{word}" for n in others for word in "01"),
    ]
    is_spread = "simple_spread" in type(env).__module__
    if is_spread and env.observation_space(walkers[0]).shape == (len(features),):
        names["feature_names"] = features
    return names


def _minigrid(env: Any) -> dict[str, Any]:
    constants = import_module("minigrid.core.constants")
    aspects = {  # a cell with no colour or no door has the code 0 for them
        "object": list(constants.OBJECT_TO_IDX),
        "colour": ["red_or_none", *list(constants.COLOR_TO_IDX)[1:]],
        "door": ["open_or_none", "closed", "locked"],
    }
    side, features, values = env.agent_view_size, {}, {"direction": ["east", "south", "west", "north"]}
    for column, row in product(range(side), repeat=2):
        ahead, right = side - 1 - row, column - side // 2
        ways = (("ahead", ahead), ("right", right), ("left", -right))
        # The agent's own cell shows what it carries.
        cell = "_".join(f"{way}{cells}" for way, cells in ways if cells > 0) or "carried"
        for channel, aspect in enumerate(aspects):
            features[f"image[{column},{row},{channel}]"] = f"{cell}.{aspect}"
            values[f"{cell}.{aspect}"] = aspects[aspect]
    actions = ("turn_left", "turn_right", "forward", "pick_up", "drop", "toggle", "done")
    return {
        "feature_names": features,
        "value_names": values,
        "action_names": actions[: env.action_space.n],
    }


_BY_CLASS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "CartPoleEnv": _words(("position", "speed", "angle", "spin"), ("push_left", "push_right")),
    "MountainCarEnv": _words(("position", "speed"), _PUSHES),
    "Continuous_MountainCarEnv": _words(("position", "speed"), ("force",)),
    "AcrobotEnv": _words(
        ("upper_cos", "upper_sin", "lower_cos", "lower_sin", "upper_spin", "lower_spin"),
        ("torque_negative", "torque_none", "torque_positive"),
    ),
    "PendulumEnv": _words(("cos_angle", "sin_angle", "spin"), ("torque",)),
    "LunarLander": _lander,
    "BlackjackEnv": _blackjack,
    "BipedalWalker": _words(
        _WALKER, ("leg1_hip_motor", "leg1_knee_motor", "leg2_hip_motor", "leg2_knee_motor")
    ),
    "FrozenLakeEnv": lambda env: _grid(env.nrow, env.ncol, ("left", "down", "right", "up")),
    "CliffWalkingEnv": lambda env: _grid(env.shape[0], env.shape[1], ("up", "right", "down", "left")),
    "TaxiEnv": _taxi,
}


def known_names(env: Any) -> dict[str, Any]:
    """Metadata for an unwrapped environment. A user's subclass may mean other things, and gets none."""
    module, name = type(env).__module__, type(env).__name__
    if module.startswith("minigrid.envs."):
        return _minigrid(env)
    if module.startswith("mpe2."):
        return _particles(env)
    return _BY_CLASS[name](env) if module.startswith("gymnasium.envs.") and name in _BY_CLASS else {}
