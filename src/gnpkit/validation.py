"""Checking settings with Pydantic, and putting what it finds into one clear message."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gnpkit.errors import InputError, unknown


class Options(BaseModel):
    """A group of settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Model = TypeVar("Model", bound=Options)


def validated(model: type[Model], values: Mapping[str, Any], what: str = "setting") -> Model:
    for name in values:
        if name not in model.model_fields:
            raise unknown(what, name, model.model_fields)
    try:
        return model(**values)
    except ValidationError as error:
        raise InputError(first_problem(error, what)) from None


def first_problem(error: ValidationError, what: str) -> str:
    problem = error.errors(include_url=False)[0]
    message = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    given = repr(problem["input"])
    place = ".".join(map(str, problem["loc"]))
    is_about_value = len(given) < 60 and not problem["type"].startswith(("missing", "unexpected", "extra"))
    return f"{what} {place}: {message[0].lower()}{message[1:]}" + f", not {given}" * is_about_value


def check_version(name: str, found: Any, known: int) -> None:
    if isinstance(found, int) and found > known:
        raise InputError(f"{name} has format version {found}, and this gnpkit reads {known}; upgrade gnpkit")
    if found not in (known, str(known)):
        raise InputError(f"{name} is damaged: there is no format version {found!r:.40}")
