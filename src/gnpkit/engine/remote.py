"""Calling a function in another process so that its errors arrive with their tracebacks."""

import pickle
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle

from gnpkit.errors import InputError, WorldError

ATTEMPTS = 3  # work that has killed this many workers is given up


class RemoteTraceback(Exception):
    """The text of a traceback from a worker."""


class Outcome(NamedTuple):
    value: Any
    error: BaseException | None = None
    trace: str = ""

    def result(self) -> Any:
        if self.error is None:
            return self.value
        raise self.error from RemoteTraceback(f"in a worker:\n{self.trace.rstrip()}") if self.trace else None


def attempt(function: Callable[..., Any], *arguments: Any) -> Outcome:
    try:
        return Outcome(function(*arguments))
    except (Exception, SystemExit) as error:
        # gnpkit's own errors speak for themselves, but their cause may be in the user's code.
        shown = error.__cause__ if isinstance(error, InputError | WorldError) else error
        trace = "" if shown is None else "".join(traceback.format_exception(shown))
        try:
            return Outcome(None, pickle.loads(cloudpickle.dumps(error)), trace)
        except Exception:
            return Outcome(None, RuntimeError(f"{type(error).__name__}: {error}"), trace)
