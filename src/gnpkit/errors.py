"""The errors that gnpkit raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave cannot be used. The command prints the message and exits with 2."""


class WorldError(RuntimeError):
    """A world raised, hung or returned nonsense during an episode."""


def unknown(what: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid one."""
    names = list(valid)
    nearest = get_close_matches(name, names, n=1, cutoff=0.4)
    if nearest:
        return InputError(f"unknown {what} {name!r}; did you mean {nearest[0]!r}?")
    shown = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    return InputError(f"unknown {what} {name!r}; choose from: {shown}")
