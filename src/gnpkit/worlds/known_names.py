"""Names for the environments that come with Gymnasium and MiniGrid."""

from collections.abc import Callable
from itertools import product
from typing import Any

_PUSHES = ("push_left", "coast", "push_right")
_STOPS = ("red", "green", "yellow", "blue")
_LANDER = ("x", "y", "x_speed", "y_speed", "angle", "spin", "left_leg_down", "right_leg_down")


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
    return {"feature_names": ("state",), "value_names": {"state": states}, "action_names": actions}


def _minigrid(env: Any) -> dict[str, Any]:
    side = env.agent_view_size
    features = {}
    for column, row in product(range(side), repeat=2):
        ahead, right = side - 1 - row, column - side // 2
        parts = [f"ahead{ahead}"] * (ahead > 0) + [f"{'right' if right > 0 else 'left'}{abs(right)}"] * (
            right != 0
        )
        for channel, aspect in enumerate(("object", "colour", "state")):
            # The agent's own cell shows what it carries.
            features[f"image[{column},{row},{channel}]"] = f"{'_'.join(parts) or 'carried'}.{aspect}"
    actions = ("turn_left", "turn_right", "forward", "pick_up", "drop", "toggle", "done")
    return {
        "feature_names": features,
        "value_names": {"direction": ("east", "south", "west", "north")},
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
    "BlackjackEnv": _words(("hand", "dealer_card", "usable_ace"), ("stick", "hit")),
    "FrozenLakeEnv": lambda env: _grid(env.nrow, env.ncol, ("left", "down", "right", "up")),
    "CliffWalkingEnv": lambda env: _grid(env.shape[0], env.shape[1], ("up", "right", "down", "left")),
    "TaxiEnv": _taxi,
}


def known_names(env: Any) -> dict[str, Any]:
    """Metadata for an unwrapped environment. A user's subclass may mean other things, and gets none."""
    module, name = type(env).__module__, type(env).__name__
    if module.startswith("minigrid.envs."):
        return _minigrid(env)
    return _BY_CLASS[name](env) if module.startswith("gymnasium.envs.") and name in _BY_CLASS else {}
