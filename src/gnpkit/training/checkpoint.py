"""Checkpoints: a zip file of one JSON document and the arrays that it refers to. Nothing is pickled."""

import io
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from pydantic import (
    ConfigDict,
    GetPydanticSchema,
    SerializationInfo,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
)
from pydantic_core import core_schema, from_json

from gnpkit import limits
from gnpkit.arrays import Array
from gnpkit.errors import InputError
from gnpkit.files import read_bytes, write_atomically
from gnpkit.validation import first_problem

VERSION = 1
State = TypeVar("State")


def _store(array: Array, info: SerializationInfo) -> str:
    members: Any = info.context
    name = f"{len(members)}.npy"
    np.save(members.setdefault(name, io.BytesIO()), array, allow_pickle=False)
    return name


def _fetch(name: str, info: ValidationInfo) -> Any:
    members: Any = info.context
    return np.load(io.BytesIO(members[name]), allow_pickle=False)


StoredArray = Annotated[
    Array,
    GetPydanticSchema(
        lambda source, handler: core_schema.with_info_plain_validator_function(
            _fetch, serialization=core_schema.plain_serializer_function_ser_schema(_store, info_arg=True)
        )
    ),
]


@dataclass(frozen=True)
class Progress:
    """How far a run has come."""

    generation: int = 0
    steps: int = 0
    seconds: float = 0.0
    finished: bool = False


@dataclass(frozen=True)
class Checkpoint(Generic[State]):
    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    version: int
    progress: Progress
    state: State


@cache
def _adapter(state_type: Any) -> TypeAdapter[Checkpoint[Any]]:
    return TypeAdapter(Checkpoint[state_type])


def write_checkpoint(path: Path, progress: Progress, state: Any) -> None:
    members: dict[str, io.BytesIO] = {}
    state_type: Any = type(state)
    document = _adapter(state_type).dump_json(Checkpoint(VERSION, progress, state), context=members)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("checkpoint.json", document)
        for name, member in members.items():
            archive.writestr(name, member.getbuffer())
    write_atomically(path, content.getvalue())


def read_checkpoint(path: Path, state_type: Any) -> Checkpoint[Any]:
    content = read_bytes(path, limits.CHECKPOINT_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.CHECKPOINT_BYTES:
                raise ValueError("it unpacks to more than the limit")
            members = {name: archive.read(name) for name in archive.namelist()}  # checks each CRC
        version = from_json(members["checkpoint.json"])["version"]
        if version == VERSION:
            return _adapter(state_type).validate_json(members["checkpoint.json"], context=members)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {first_problem(error, 'field')}") from None
    except Exception as error:  # zipfile has a different error for every kind of damage
        raise InputError(f"{path} is damaged: {error}") from None
    raise InputError(f"{path} has format version {version}, and this gnpkit reads {VERSION}; upgrade gnpkit")
