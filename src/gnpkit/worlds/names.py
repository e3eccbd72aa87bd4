"""The words in which a policy speaks of an environment. They live in the environment's `metadata`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from gnpkit.errors import InputError, unknown
from gnpkit.worlds.known_names import known_names

Environment = TypeVar("Environment")
Labels = Sequence[str] | Mapping[str, Any]
KEYS = ("feature_names", "value_names", "action_names", "idle_action")


class Names(NamedTuple):
    features: Labels | None = None
    values: Mapping[str, Any] | None = None
    actions: Labels | None = None
    idle: str | None = None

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
    idle: str | None = None,
) -> Environment:
    """Give an environment the names that its policies will use, and return it.

    `features` names each number of the flattened observation, and `actions` each Discrete action or
    each dimension of another action space. Either may map default names to new ones instead.
    `values` maps a feature or dimension to the names of its values, or a Discrete feature to "number" if
    it is a quantity. `idle` is the action for a step in which a graph chooses none.
    """
    layer: Any = env
    names = Names(features, values, actions, idle)
    given = {key: own for key, own in zip(KEYS, names, strict=True) if own is not None}
    layer.metadata = {**_metadata(layer), **given}
    return env


def names_of(env: Any) -> Names:
    """A wrapper that changes a space hides the names that were given to the space beneath it."""
    own = Names(*(stated(env, key) for key in KEYS))
    known = Names(*(known_fact(env, key) for key in KEYS))
    values = own.values
    if own.features is None and known.values:
        values = {**known.values, **(values or {})}
    features = known.features if own.features is None else own.features
    return Names(features, values, known.actions if own.actions is None else own.actions, own.idle)


def agents_names(env: Any) -> Names:
    known = known_names(env.unwrapped)
    if known and agents_spaces(env) != agents_spaces(env.unwrapped):
        known = {}
    return Names(*map({**known, **_metadata(env)}.get, KEYS))


def agents_spaces(env: Any) -> list[tuple[Any, Any]]:
    return [(env.observation_space(agent), env.action_space(agent)) for agent in env.possible_agents]


def layers(env: Any) -> Iterator[Any]:
    """A Gymnasium environment's wrappers from the outside in, and then the environment itself."""
    import gymnasium

    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env
    yield env


def _metadata(env: Any) -> Mapping[str, Any]:
    return getattr(env, "metadata", None) or {}


def _space(env: Any, key: str) -> Any:
    return env.action_space if "action" in key else env.observation_space


def known_fact(env: Any, key: str) -> Any:
    """What gnpkit knows of a standard environment, unless a wrapper has changed the space it is about."""
    fact = known_names(env.unwrapped).get(key)
    return fact if fact is not None and _space(env.unwrapped, key) == _space(env, key) else None


def stated(env: Any, key: str) -> Any:
    """An entry of the metadata, unless a wrapper has changed the space that it speaks of."""
    stack = list(layers(env))
    given = [_metadata(layer).get(key) for layer in stack]
    for layer, own, beneath in zip(stack, given, [*given[1:], None], strict=True):
        if own is not beneath and own is not None:
            return own if _space(layer, key) == _space(env, key) else None
    return None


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
