"""Guards: rules that must always hold, and the proof that together they leave an action."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import inf, isfinite, nextafter

import numpy as np

from gnpkit.engine.controller import Guard
from gnpkit.errors import InputError
from gnpkit.policy.parsing import Parser
from gnpkit.policy.words import Words, counted, number
from gnpkit.regions import Quantity, Region, Span, intersection, members, region_of
from gnpkit.worlds.interface import Interface, Role

MOST_GUARDS = 1000
_MOST_COMBINATIONS = 200_000

Example = dict[tuple[int, int], float]  # the value of each (lag, feature) that matters


def parse_guards(
    texts: Iterable[str], interface: Interface, inherited: Iterable[Guard] = ()
) -> tuple[Guard, ...]:
    """Guards such as "never forward when ahead is hole" or "always brake when speed > 2"."""
    parser, guards = Parser(interface), list(inherited)
    low, high = interface.value_bounds
    for text in [texts] if isinstance(texts, str) else texts:
        if (low < high).any(axis=1).all():
            raise InputError(f"guard {text!r}: {_BOX_PROBLEM}")
        try:
            guard = parser.guard(text)
        except InputError as error:
            raise InputError(f"guard {text!r}: {error}") from None
        if any((low[action] < high[action]).any() for action in guard.forbidden):
            raise InputError(f"guard {text!r}: {_BOX_PROBLEM}")
        if not all(region_of(guard.condition, interface).values()):
            raise InputError(f"guard {text!r}: its condition can never hold")
        guards += [guard] if guard.forbidden else []
        if len(guards) > MOST_GUARDS:
            raise InputError(f"there are more guards than the limit of {MOST_GUARDS}")
    unique = tuple(dict.fromkeys(guards))
    for role in interface.roles:
        _check_leaves_an_action(unique, interface, role)
    return unique


_BOX_PROBLEM = (
    "guards need discrete actions, since training moves the values of a Box action; "
    "wrap the environment so that it offers a Discrete list of fixed values, or clips them"
)


def _check_leaves_an_action(guards: Sequence[Guard], interface: Interface, role: Role) -> None:
    trials = _covers(guards, interface, role)
    for trial in islice(trials, _MOST_COMBINATIONS):
        if trial and (example := _example(trial[1], interface)) is not None:
            words = Words(interface)
            listed = "".join(f"\n  {words.guard(guard)}" for guard in trial[0])
            raise InputError(f"these guards forbid every action {_occasion(example, words, role)}:{listed}")
    for _ in trials:
        raise InputError("the guards are too intricate to prove that they always leave an action; use fewer")


def _covers(
    guards: Sequence[Guard], interface: Interface, role: Role
) -> Iterator[tuple[list[Guard], Region] | None]:
    """For each combination tried, None, or guards that forbid every action and where they all hold."""
    regions = [region_of(guard.condition, interface) for guard in guards]
    against = {a: [n for n, guard in enumerate(guards) if a in guard.forbidden] for a in role.action_numbers}
    hardest_first = sorted(against, key=lambda action: len(against[action]))
    stack: list[tuple[list[Guard], Region, list[int]]] = [([], _role_region(interface, role), hardest_first)]
    while stack:
        chosen, region, left = stack.pop()
        if not left:
            yield chosen, region
            continue
        for place in reversed(against[left[0]]):
            yield None
            guard, narrower = guards[place], intersection(region, regions[place])
            if all(narrower.values()):
                stack.append(([*chosen, guard], narrower, [a for a in left if a not in guard.forbidden]))


def _own_features(role: Role) -> range:
    return range(role.first_feature, role.first_feature + role.observation.size)


def _role_region(interface: Interface, role: Role) -> Region:
    """Among several roles, feature 0 names the one that acts, and the others' features read 0."""
    if len(interface.roles) == 1:
        return {}
    region: dict[Quantity, Span | int] = {}
    for place, feature in enumerate(interface.features):
        if place not in _own_features(role):
            zero = 1 if feature.values else Span((0, 0), (0, 0))
            region[Quantity(0, (place,), () if feature.values else (1.0,))] = zero
    return {**region, Quantity(0, (0,)): 1 << interface.roles.index(role)}


def _example(region: Region, interface: Interface) -> Example | None:
    """An observation in the region, or None if its weighted sums contradict each other."""
    example: Example = {}
    for (lag, features, weights), values in region.items():
        if weights and (weights != (1.0,) or interface.remembered[features[0]].values):
            return _solved(region, interface)
        example[lag, features[0]] = _inside(values) if weights else members(values)[0]
    return example


def _inside(span: Span) -> float:
    low, high = span.low[0], span.high[0]
    middle = low / 2 + high / 2
    tidy = [0.0, *(round(value, 2) for value in (middle, low + 1, high - 1)), middle, low, high]
    candidates = filter(isfinite, [*tidy, nextafter(low, inf), nextafter(high, -inf)])
    return next((value for value in candidates if span & Span((value, 0), (value, 0))), middle)


def _solved(region: Region, interface: Interface) -> Example | None:
    """By linear programming: the last variable is the margin by which strict bounds are kept."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    cells = sorted({(quantity.lag, feature) for quantity in region for feature in quantity.features})
    counts = np.array([len(interface.remembered[feature].values) for _, feature in cells] + [0])
    lowest, highest = np.where(counts, 0, -inf), np.where(counts, counts - 1, inf)
    lowest[-1], highest[-1] = 0, 1
    margin, constraints = np.eye(len(counts))[-1], []
    for (lag, features, weights), values in region.items():
        places = [cells.index((lag, feature)) for feature in features]
        if not weights:
            lowest[places], highest[places] = members(values)[0], members(values)[-1]
            continue
        row = np.bincount(places, weights, len(counts))
        constraints.append(LinearConstraint(row - values.low[1] * margin, lb=values.low[0]))
        constraints.append(LinearConstraint(row - values.high[1] * margin, ub=values.high[0]))
    whole = np.sign(counts)
    found = milp(-margin, constraints=constraints, integrality=whole, bounds=Bounds(lowest, highest)).x
    if found is None or found[-1] < 1e-12:
        return None
    example = {cell: float(f"{value:.12g}") for cell, value in zip(cells, found, strict=False)}
    for (lag, features, weights), values in region.items():
        if not weights and not values >> int(example[lag, features[0]]) & 1:
            example[lag, features[0]] = members(values)[0]
    return example


def _occasion(example: Example, words: Words, role: Role) -> str:
    features = words.interface.remembered
    facts = []
    for (lag, feature), value in sorted(example.items()):
        if lag or feature in _own_features(role):
            shown = words.value(feature, value) if features[feature].values else number(value)
            facts.append(f"{counted(lag, 'step') + ' ago ' if lag else ''}{words.feature(feature)} = {shown}")
    observation = ",".join(number(example.get((0, feature), 0)) for feature in _own_features(role))
    return f"when {', '.join(facts)}, as in the observation {observation}" if facts else "at every step"
