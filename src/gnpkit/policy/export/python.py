"""A policy as a Python file that needs only the standard library."""

import json
import keyword
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gnpkit.judgments import SWITCH, Judgment
from gnpkit.policy.export.source import Identifiers, Source
from gnpkit.policy.policy import Policy
from gnpkit.policy.words import printable
from gnpkit.worlds.interface import Role, Space

_WIDTH = 100


def python_source(policy: Policy) -> str:
    return PythonSource(policy).render("python/agent.py.jinja")


class PythonSource(Source):
    AND, TRUE, FALSE = " and ", "True", "False"

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        names = Identifiers([*keyword.kwlist, "action"])
        self.fields = [*(names.new(feature.name, "feature") for feature in self.interface.features), "action"]
        self.actions = self.all_quoted(self.interface.actions)
        self.arguments = "now, ago" if self.depth > 1 else "now"
        self.counts_categories = False  # whether any expression so far calls `number`

    @staticmethod
    def quoted(name: str) -> str:
        plain = name.isprintable()
        return json.dumps(name, ensure_ascii=False) if plain else ascii(name)

    def all_quoted(self, names: Iterable[str]) -> list[str]:
        return list(map(self.quoted, names))

    @staticmethod
    def comment(text: str) -> str:
        return printable(text)

    def docstring(self) -> str:
        lines = (textwrap.fill(line, _WIDTH) for line in self.summary())
        return "\n".join(lines).replace("\\", "\\\\").replace('"""', r"\"\"\"")

    def listed(self, items: Iterable[object]) -> str:
        """A tuple, on several lines if it is long."""
        texts = list(map(str, items))
        line = f"({', '.join(texts)}{',' * (len(texts) == 1)})"
        if len(line) <= _WIDTH - 20:
            return line
        lines = [""]
        for text in texts:
            lines += [""] * (len(lines[-1]) + len(text) > _WIDTH - 6 and bool(lines[-1]))
            lines[-1] += f" {text},"
        return "(\n" + "".join(f"   {line}\n" for line in lines) + ")"

    def _step(self, lag: int) -> str:
        return f"ago[{lag}]" if lag else "now"

    def variable(self, lag: int, feature: int) -> str:
        if not self.interface.remembered[feature].values:
            return f"{self._step(lag)}.{self.fields[feature]}"
        self.counts_categories = True
        return f'number({self._step(lag)}, "{self.fields[feature]}")'

    def among(self, lag: int, feature: int, values: Sequence[int], negated: bool) -> str:
        names = [self.quoted(self.interface.remembered[feature].values[value]) for value in values]
        field = f"{self._step(lag)}.{self.fields[feature]}"
        if len(names) == 1:
            return f"{field} {'!=' if negated else '=='} {names[0]}"
        return f"{field} {'not in' if negated else 'in'} ({', '.join(names)})"

    def has_happened(self, lag: int) -> str:
        return f"len(ago) > {lag}"

    def key_part(self, judgment: Judgment) -> str:
        return (
            f"now.{self.fields[judgment.features[0]]}" if judgment.form == SWITCH else self.result(judgment)
        )

    def key(self, judgments: Sequence[Judgment], results: Sequence[int]) -> str:
        parts = [
            self.quoted(self.interface.features[one.features[0]].values[result])
            if one.form == SWITCH
            else str(bool(result))
            for one, result in zip(judgments, results, strict=True)
        ]
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"

    def flattening(self, role: Role) -> str:
        """An expression for the features of `observation`, with those of other roles at 0."""
        parts = [f"flat({path})" for path, space in _leaves(role.observation) if space.size]
        if len(self.interface.roles) > 1:
            end = role.first_feature + role.observation.size
            before = [self.interface.roles.index(role), *self.starts[1 : role.first_feature]]
            parts = [str(before), *parts, str(self.starts[end:-1])]
        return " + ".join(parts) or "[]"

    def own_mask(self, role: Role) -> str | None:
        return next((path for path, space in _leaves(role.observation) if space.kind == "mask"), None)

    def mask_places(self, role: Role) -> str | None:
        """For a mask with a flag for each value of each dimension: the flags that each action needs."""
        space = role.action
        if space.kind not in ("multidiscrete", "multibinary"):
            return None
        counts = [int(high - low) + 1 for low, high in zip(space.low, space.high, strict=True)]
        firsts = [sum(counts[:place]) - int(low) for place, low in enumerate(space.low)]
        rows = (self.interface.action_values[action] for action in role.action_numbers)
        places = [[int(value) + first for value, first in zip(row, firsts, strict=False)] for row in rows]
        return f"({sum(counts)}, {places})"

    def world_action(self, action: int) -> str:
        space = self.interface.role_with(action).action
        values = np.array(self.interface.action_values[action][: space.size])
        if space.kind == "discrete":
            return str(int(space.low[0]) + action - self.interface.role_with(action).first_action)
        return str(values.clip(space.low, space.high).astype(space.dtype).reshape(space.shape).tolist())


def _leaves(space: Space, path: str = "observation") -> Iterator[tuple[str, Space]]:
    if space.kind not in ("dict", "tuple"):
        yield path, space
    for key, part in space.named_parts():
        yield from _leaves(part, f"{path}[{PythonSource.quoted(key) if isinstance(key, str) else key}]")
