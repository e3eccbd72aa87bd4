"""A run's settings: those of any run, the world's, and the method's."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import Field, field_validator

from gnpkit.errors import InputError, unknown
from gnpkit.files import read_text
from gnpkit.training.presets import PRESETS
from gnpkit.validation import Options, validated

_SETTING_OR_TABLE = re.compile(r"^[ \t]*+(\[|[^#=\n]++=)", re.MULTILINE)
_FIRST_WORD = re.compile(r"^[ \t]*+([a-z_]+)\b", re.MULTILINE)


class RunSettings(Options):
    method: str = "auto"
    seed: int = Field(0, ge=0, lt=2**63)
    seconds: float | None = Field(None, gt=0, description="the wall-clock budget of the search")
    steps: int | None = Field(None, ge=1, description="the budget in simulated agent steps")
    generations: int | None = Field(None, ge=1, description="the budget in generations")
    target: float | None = Field(None, description="stop at this score on validation episodes")
    deterministic: bool = Field(False, description="allow only a policy that never samples its actions")
    guards: tuple[str, ...] = Field((), description="rules that must always hold")
    compiled: bool = Field(True, description="train on a Gymnasium id's compiled twin, if it has one")
    test_episodes: int | None = Field(None, ge=1, le=10**7, description="episodes for the reported score")
    step_timeout: float = Field(600, ge=0, description="seconds after which a step counts as hung; 0: never")
    checkpoint_seconds: float = Field(7, ge=0, description="the time between checkpoints")
    world: dict[str, Any] = Field({}, description="the world's own settings, as world.NAME")

    @field_validator("guards", mode="before")
    @classmethod
    def _one_or_many(cls, guards: Any) -> Any:
        return (guards,) if isinstance(guards, str) else guards


@dataclass(frozen=True)
class Settings:
    run: RunSettings
    options: Options  # the method's
    callback: Callable[..., Any] | None = None  # that of a user's variant

    def plain(self) -> dict[str, Any]:
        """Everything that is set, as a settings file holds it. A user's function appears as its name."""
        values = self.run.model_dump() | self.options.model_dump()
        plain: dict[str, Any] = json.loads(json.dumps(values, default=_function_name))
        return _without_none(plain | {"world": _without_none(plain["world"])})


def _without_none(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _function_name(function: Any) -> str:
    return f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"


def settings_from(values: Mapping[str, Any]) -> Settings:
    """Check flat settings, in which a world's setting is `world.NAME` or stands in a `world` table."""
    given = merged(values)
    method = str(given.get("method", "auto"))
    if method not in PRESETS:
        raise unknown("method", method, PRESETS)
    preset = PRESETS[method]
    model: type[Options] = resolve_name(preset.options)
    for name in given:
        if name not in RunSettings.model_fields and name not in model.model_fields:
            raise unknown(f"{method} setting", name, [*RunSettings.model_fields, *model.model_fields])
    run = {name: given.pop(name) for name in RunSettings.model_fields if name in given}
    return Settings(validated(RunSettings, run), validated(model, {**preset.values, **given}))


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win, also within the world's settings. A None leaves the setting as it was."""
    values: dict[str, Any] = {}
    for layer in layers:
        for name, value in layer.items():
            if name.startswith("world."):
                name, value = "world", {name.removeprefix("world."): value}
            if name == "world":
                if not isinstance(value, Mapping):
                    raise InputError("the setting 'world' must be a table, such as world.agents = 1")
                value = {**values.get("world", {}), **value}
            if value is not None:
                values[name] = value
    return values


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_without_title(read_text(path)))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _without_title(text: str) -> str:
    """Blank the lines above the first setting, unless one of them looks like a setting that is mistyped."""
    first = _SETTING_OR_TABLE.search(text)
    if first is None:
        return text
    title = text[: first.start()]
    if words := set(_FIRST_WORD.findall(title)):
        models = [RunSettings, *(resolve_name(preset.options) for preset in PRESETS.values())]
        if any("_" in word or word in model.model_fields for word in words for model in models):
            return text
    return "\n" * title.count("\n") + text[first.start() :]


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is read as TOML, or else taken as text."""
    values = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"{assignment!r} is not of the form KEY=VALUE")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text.strip()
        values[name.strip().replace("-", "_")] = value
    return values
