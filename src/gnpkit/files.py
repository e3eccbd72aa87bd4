"""Reading and writing files so that a failure names its cause and loses nothing."""

import os
from pathlib import Path
from uuid import uuid4

from gnpkit import limits
from gnpkit.errors import InputError

PathLike = str | os.PathLike[str]


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            content = b"" if size > limit else file.read(size or limit + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if max(size, len(content)) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB")
    return content


def read_text(path: Path, limit: int = limits.TEXT_FILE_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """After a crash or a full disk, `path` holds either its old content or the new, whole."""
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if draft.exists():
            draft.unlink()
