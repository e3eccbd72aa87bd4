"""A method of the user's own: `FILE.py:FUNCTION`, where the function returns settings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnpkit.errors import InputError
from gnpkit.training.settings import Settings, merged, settings_from


def expanded(values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with a variant's own beneath them. Only what the user names now may come here, never
    what a run's folder says, since this runs code."""
    method = values.get("method")
    if isinstance(method, str) and method.endswith(".py"):
        raise InputError(f"name the function that makes the variant, as in {method}:make")
    if not (callable(method) or (isinstance(method, str) and ":" in method)):
        return dict(values)
    from gnpkit.worlds.factories import Given, Imported

    place, _, function = str(method).rpartition(":")
    factory = Given(method) if callable(method) else Imported(place, function, Path())
    own = factory.make({}, {})
    if not isinstance(own, Mapping) or not all(isinstance(name, str) for name in own):
        raise InputError(
            f'{factory.name} must return settings, such as {{"method": "gnp", "mutation": mine}}'
        )
    return merged({"method": "gnp"}, own, {**values, "method": None})


def settings_or_variant(values: Mapping[str, Any]) -> Settings:
    """Like `settings_from`, but the method may be a variant, and there may be a `callback`."""
    given = expanded(values)
    callback = given.pop("callback", None)
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function, not {callback!r}")
    return replace(settings_from(given), callback=callback)
