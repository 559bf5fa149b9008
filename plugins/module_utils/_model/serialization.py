"""Dataclasses as JSON, for the way to a host and for the files there.

Field types are read at run time, so the modules of this package write `Optional[X]`, which Python 3.9 can evaluate.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, field, fields, is_dataclass
from enum import Enum
from typing import Any, Callable, TypeVar, Union, get_args, get_origin

from .._base.errors import SlipwayError

T = TypeVar("T")


class WrongShapeError(SlipwayError):
    """The data is not of the type that was asked for."""


def optional(default: Callable[[], T]) -> T:
    """A field that is left out while it has its default, so that what earlier releases stored keeps its digest."""
    return field(default_factory=default, metadata={"optional": True})  # pylint: disable=invalid-field-call


def stored_as(key: str, default: Callable[[], T]) -> T:
    """A field that is stored under another name in files on hosts."""
    return field(default_factory=default, metadata={"key": key})  # pylint: disable=invalid-field-call


def _key(each: Field) -> str:
    return str(each.metadata.get("key", each.name))


def _is_left_out(each: Field, value: Any) -> bool:
    return "optional" in each.metadata and each.default_factory is not MISSING and value == each.default_factory()


def dump(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [dump(item) for item in value]
    if isinstance(value, Mapping):
        return {key: dump(item) for key, item in value.items()}
    if isinstance(value, Enum):
        return value.value
    if is_dataclass(value):
        items = ((each, getattr(value, each.name)) for each in fields(value))
        return {_key(each): dump(item) for each, item in items if not _is_left_out(each, item)}
    return value


def load(kind: type[T], data: Any) -> T:
    """Keys that `kind` does not have are passed over, as a later release may add some to a stored format."""
    loaded: T = _load(kind, data)
    return loaded


def _load(kind: Any, data: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Union:
        return None if data is None and type(None) in arguments else _load(_choose(arguments, data), data)
    if origin in (Mapping, dict):
        return {key: _load(arguments[1], item) for key, item in _expect(dict, data).items()}
    if origin in (Sequence, list, tuple):
        return (tuple if origin is tuple else list)(_load(arguments[0], item) for item in _expect(list, data))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(data)
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return data
    given = {
        each.name: _load(each.type, data[_key(each)]) for each in fields(kind) if _key(each) in _expect(dict, data)
    }
    try:
        return kind(**given)
    except TypeError:
        raise WrongShapeError(f"a {kind.__name__} lacks some of its fields") from None


def _expect(kind: type, data: Any) -> Any:
    if not isinstance(data, kind):
        raise WrongShapeError(f"a {type(data).__name__} stands in the place of a {kind.__name__}")
    return data


def _choose(kinds: Sequence[Any], data: Any) -> Any:
    """Of several dataclasses, the one that has exactly these keys."""
    choices = [kind for kind in kinds if kind is not type(None)]
    if len(choices) == 1:
        return choices[0]
    keys = set(_expect(dict, data))
    for kind in choices:
        required = {_key(each) for each in fields(kind) if "optional" not in each.metadata}
        if required <= keys <= set(map(_key, fields(kind))):
            return kind
    raise WrongShapeError(f"none of {', '.join(kind.__name__ for kind in choices)} has the keys {sorted(keys)}")
