"""Finds the secrets in the input, used or refused, so that output can be kept free of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from ...module_utils._base.errors import SlipwayError
from .._formats import tokens
from .layers import Layer
from .scalars import is_integer
from .table import BY_SPELLING

_SECRET_NAME = re.compile(r"(?i)(token|secret|passw(or)?d|passphrase|(access|secret|api)[-_]?key([-_]id)?)$")
_INNER_SECRET = re.compile(r"(?i)(?:joinKey|password)=([^,&\s]+)")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def in_urls(value: Any) -> set[str]:
    """The passwords in URLs, with or without a scheme. A long login that has no password is itself a token."""
    found = set()
    for word in (word for text in _strings(value) if "@" in text for word in text.split() if "@sha256:" not in word):
        before, scheme, login = word.rpartition("@")[0].partition("://")
        user, colon, password = (login if scheme else before).partition(":")
        if colon and not re.search("[/=]", user):
            found.add(password)
        elif scheme and "/" not in user and len(user) >= tokens.MIN_LENGTH:
            found.add(user)
    return (found | set(map(unquote, found))) - {""}


def in_secret(value: Any) -> set[str]:
    """A secret value, and the parts of it that could appear alone."""
    found = in_urls(value)
    for text in _strings(str(value) if is_integer(value) else value):
        found.update((text.strip(), *map(str.strip, text.splitlines()), *_INNER_SECRET.findall(text)))
        with suppress(SlipwayError):
            found.add(tokens.parse(text).secret)
    return found - {""}


def in_named(name: str, value: Any) -> set[str]:
    return in_secret(value) if _SECRET_NAME.search(name) else in_urls(value)


def in_layers(layers: Iterable[Layer]) -> set[str]:
    found: set[str] = set()
    for layer in layers:
        for key, value, __ in layer.entries:
            option = BY_SPELLING.get(key)
            if option is None:
                found |= in_named(key, value)
            else:
                found |= in_secret(value) if option.secret else in_urls(value)
    return found


def in_registries(value: Any) -> set[str]:
    """Looks at any shape, because a document that is refused holds passwords too."""
    if isinstance(value, list):
        return set().union(*map(in_registries, value))
    if not isinstance(value, dict):
        return in_urls(value)
    found: set[str] = set()
    for key, item in value.items():
        is_secret = not isinstance(item, (dict, list)) and (key == "auth" or _SECRET_NAME.search(str(key)))
        found |= in_secret(item) if is_secret else in_registries(item)
    return found
