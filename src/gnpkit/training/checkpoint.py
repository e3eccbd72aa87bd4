"""Checkpoints: a zip file of a JSON document, the arrays that it refers to, and a hash of both.

Nothing is pickled. Compiled code trusts the indices in these arrays, so one that was edited is refused.
"""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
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
from pydantic_core import core_schema

from gnpkit import limits
from gnpkit.arrays import Array
from gnpkit.engine.journal import Pages
from gnpkit.errors import InputError
from gnpkit.files import read_bytes, write_atomically
from gnpkit.validation import check_version, first_problem
from gnpkit.worlds.interface import Interface

VERSION = 1
State = TypeVar("State")


def _store(array: Array, info: SerializationInfo) -> int:
    arrays: Any = info.context
    offset: int = arrays.tell()
    np.save(arrays, array, allow_pickle=False)
    return offset


def _fetch(offset: int, info: ValidationInfo) -> Any:
    arrays: Any = info.context
    arrays.seek(offset)
    return np.load(arrays, allow_pickle=False)


StoredArray = Annotated[
    Array,
    GetPydanticSchema(
        lambda source, handler: core_schema.with_info_after_validator_function(
            _fetch,
            core_schema.int_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(_store, info_arg=True),
        )
    ),
]
_StoredPages = dict[str, dict[int, tuple[StoredArray, ...]]]


@dataclass(frozen=True)
class Progress:
    """How far a run has come."""

    generation: int = 0
    steps: int = 0
    seconds: float = 0.0
    finished: bool = False


@dataclass(frozen=True)
class Checkpoint(Generic[State]):
    """The state fits only these settings and a world with this interface."""

    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    settings: dict[str, Any]
    interface: Interface
    progress: Progress
    state: State


def write_checkpoint(path: Path, checkpoint: Checkpoint[Any]) -> None:
    _write(path, _checkpoint_type(type(checkpoint.state)), checkpoint)


def read_checkpoint(path: Path, state_type: type[State]) -> Checkpoint[State]:
    checkpoint: Checkpoint[State] = _read(path, _checkpoint_type(state_type))
    return checkpoint


def write_pages(path: Path, pages: Pages) -> None:
    _write(path, _StoredPages, pages)


def read_pages(path: Path) -> Pages:
    pages: Pages = _read(path, _StoredPages)
    return pages


def _checkpoint_type(state_type: Any) -> Any:
    return Checkpoint[state_type]


@cache
def _adapter(model: Any) -> TypeAdapter[Any]:
    return TypeAdapter(model)


def _seal(document: bytes, arrays: bytes) -> bytes:
    digest = hashlib.sha256(document)
    digest.update(arrays)
    return digest.hexdigest().encode()


def _write(path: Path, model: Any, value: Any) -> None:
    stream, content = io.BytesIO(), io.BytesIO()
    document = _adapter(model).dump_json(value, context=stream)
    arrays = stream.getvalue()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("version", str(VERSION))
        archive.writestr("document.json", document)
        archive.writestr("arrays.npy", arrays)
        archive.writestr("sha256", _seal(document, arrays))
    write_atomically(path, content.getvalue())


def _read(path: Path, model: Any) -> Any:
    content = read_bytes(path, limits.CHECKPOINT_BYTES)
    with _blaming(path), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.CHECKPOINT_BYTES:
            raise InputError(f"{path} unpacks to more than the limit of {limits.CHECKPOINT_BYTES >> 20} MB")
        check_version(str(path), int(archive.read("version")), VERSION)
        document, arrays = archive.read("document.json"), archive.read("arrays.npy")
        if archive.read("sha256") != _seal(document, arrays):
            raise ValueError("it was changed after it was written")
        return _adapter(model).validate_json(document, context=io.BytesIO(arrays))


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {first_problem(error, 'field')}") from None
    except Exception as error:  # zipfile has a different error for every kind of damage
        raise InputError(f"{path} is damaged: {str(error) or 'it is cut short'}") from None
