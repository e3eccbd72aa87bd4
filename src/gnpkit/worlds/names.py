"""The words in which a policy speaks of an environment. They live in the environment's `metadata`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from gnpkit.errors import InputError, unknown
from gnpkit.worlds.known_names import known_names

Environment = TypeVar("Environment")
Labels = Sequence[str] | Mapping[str, Any]
KEYS = ("feature_names", "value_names", "action_names")


class Names(NamedTuple):
    features: Labels | None = None
    values: Mapping[str, Any] | None = None
    actions: Labels | None = None

    def of_agents(self, agents: Sequence[str], everyone: Sequence[str]) -> "Names":
        """Where a mapping's keys are agents, the entry of the first of these agents that has one."""

        def own(given: Any) -> Any:
            if isinstance(given, Mapping) and given and set(given) <= set(everyone):
                return next((given[agent] for agent in agents if agent in given), None)
            return given

        return Names(*map(own, self))


def named(
    env: Environment,
    features: Labels | None = None,
    values: Mapping[str, Any] | None = None,
    actions: Labels | None = None,
) -> Environment:
    """Give an environment the names that its policies will use, and return it.

    `features` names each number of the flattened observation, and `actions` each Discrete action or
    each dimension of another action space. Either may map default names to new ones instead.
    `values` maps a feature or dimension to the names of its values.
    """
    layer: Any = env
    given = {key: names for key, names in zip(KEYS, (features, values, actions), strict=True) if names}
    layer.metadata = {**_metadata(layer), **given}
    return env


def names_of(env: Any) -> Names:
    """A wrapper that changes a space hides the names that were given to the space beneath it."""
    features, values = (_find(env, key, "observation_space") for key in KEYS[:2])
    return Names(features, values, _find(env, KEYS[2], "action_space"))


def agents_names(env: Any) -> Names:
    return Names(*map(_metadata(env).get, KEYS))


def layers(env: Any) -> Iterator[Any]:
    """A Gymnasium environment's wrappers from the outside in, and then the environment itself."""
    import gymnasium

    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env
    yield env


def _metadata(env: Any) -> Mapping[str, Any]:
    return getattr(env, "metadata", None) or {}


def _find(env: Any, key: str, space: str) -> Any:
    stack = list(layers(env))
    given = [_metadata(layer).get(key) for layer in stack]
    for layer, own, beneath in zip(stack, given, [*given[1:], None], strict=True):
        if own is not beneath and own is not None:
            return own if getattr(layer, space) == getattr(env, space) else None
    if getattr(stack[-1], space) != getattr(env, space):
        return None
    return known_names(stack[-1]).get(key)


def renamed(defaults: Sequence[str], given: Labels | None, what: str) -> tuple[str, ...]:
    if given is None:
        return tuple(defaults)
    if isinstance(given, Mapping):
        for name in given.keys() - set(defaults):
            raise unknown(what, str(name), defaults)
        names = tuple(str(given.get(name, name)) for name in defaults)
    else:
        names = (given,) if isinstance(given, str) else tuple(map(str, given))
    if len(names) != len(defaults):
        raise InputError(f"there are {len(names)} names for {len(defaults)} {what}s")
    seen: set[str] = set()
    for name in names:
        if name in seen or not name.strip():
            raise InputError(f"each {what} needs a name of its own, which {name!r} is not")
        seen.add(name)
    return names
