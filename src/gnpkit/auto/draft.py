"""A pool in the making."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gnpkit.arrays import Array, Floats, Ints
from gnpkit.auto.network import Network
from gnpkit.judgments import Condition
from gnpkit.rules.pool import Rule
from gnpkit.rules.voting import padded
from gnpkit.training.checkpoint import StoredArray
from gnpkit.worlds.interface import Interface

_ROWS = ("strengths", "live", "critic", "usage")


@dataclass(frozen=True)
class Draft:
    """Conditions with a strength for each action and a share in the critic. The first always holds.

    If it is `sparse`, only the strengths that `live` flags are rules; the other conditions serve the critic.
    """

    conditions: tuple[Condition, ...]
    strengths: StoredArray
    live: StoredArray
    critic: StoredArray
    usage: StoredArray  # the recent share of turns in which each condition held
    action_values: StoredArray
    network: Network | None = None
    sparse: bool = False
    advantage_scale: float = 0.0
    experience: int = 0  # the turns that it has learned from
    grown_at: int = 0  # its experience when it last grew

    def with_conditions(self, more: Iterable[Condition]) -> "Draft":
        conditions = tuple(dict.fromkeys([*self.conditions, *more]))
        added = len(conditions) - len(self.conditions)

        def longer(array: Array) -> Array:
            return np.concatenate([array, np.zeros((added, *array.shape[1:]), array.dtype)])

        return self._with_rows(conditions, [longer(getattr(self, name)) for name in _ROWS])

    def only(self, kept: Ints) -> "Draft":
        conditions = tuple(self.conditions[place] for place in kept)
        return self._with_rows(conditions, [getattr(self, name)[kept] for name in _ROWS])

    def _with_rows(self, conditions: tuple[Condition, ...], rows: list[Array]) -> "Draft":
        return replace(
            self, conditions=conditions, strengths=rows[0], live=rows[1], critic=rows[2], usage=rows[3]
        )

    def with_rules(self, rules: Sequence[Rule], sparse: bool) -> "Draft":
        """These rules in place of its own. If `sparse`, tuning will add none."""
        draft = self.with_conditions(rule.condition for rule in rules)
        places = {condition: place for place, condition in enumerate(draft.conditions)}
        strengths, live = np.zeros_like(draft.strengths), np.zeros_like(draft.strengths)
        for condition, action, strength in rules:
            strengths[places[condition], action] += strength
            live[places[condition], action] = 1
        return replace(draft, strengths=strengths, live=live, sparse=sparse)

    def rules(self, most: int) -> tuple[Rule, ...]:
        """The rules that most often weigh most, first. Past `most`, the rest are simply left out."""
        strengths = self.strengths.astype(np.float64)
        if not self.sparse:  # only differences count, so each condition can do with one rule fewer
            actions = strengths[:, : len(self.action_values)]
            actions -= np.sort(actions, axis=1)[:, (actions.shape[1] - 1) // 2, None]
        strengths = strengths.round(2)
        weights = np.abs(strengths) * np.sqrt(self.usage + 1e-6)[:, None]
        order = np.argsort(-weights, axis=None, kind="stable")[: min(most, np.count_nonzero(strengths))]
        places = (divmod(place, strengths.shape[1]) for place in order.tolist())
        return tuple(
            Rule(self.conditions[row], action, float(strengths[row, action])) for row, action in places
        )


def empty_draft(interface: Interface, action_values: Floats) -> Draft:
    strengths = np.zeros((1, padded(len(interface.actions))), np.float32)
    return Draft(((),), strengths, strengths, np.zeros(1, np.float32), np.ones(1), action_values)
