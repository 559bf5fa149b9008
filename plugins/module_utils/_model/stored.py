"""Reads and writes the files on a host that hold one dataclass."""

from typing import Any, Optional, TypeVar

from .._base import files
from .._base.errors import SlipwayError
from .serialization import WrongShapeError, dump, load

T = TypeVar("T")


def read(kind: type[T], path: str) -> Optional[T]:
    """None if the file is missing or empty."""
    data = files.read_json(path)
    try:
        return load(kind, data) if data else None
    except WrongShapeError as error:
        raise SlipwayError(f"{path} is damaged: {error}. Undo the edit, or restore it from a backup.") from None


def read_whole(kind: type[T], path: str) -> Optional[T]:
    """Also None if the file is damaged. The survey reports that, and the run mends it."""
    try:
        return read(kind, path)
    except SlipwayError:
        return None


def write(path: str, value: Any) -> bool:
    return files.write_json(path, dump(value))
