"""Reads `slipway_packaged` and `slipway_traefik`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._model.packaged import NAMES
from .._formats import yaml_reader
from . import layers, scalars, secrets, values
from .report import Invalid, kind_of, nearest, shown

VARIABLE, TRAEFIK_VARIABLE = "slipway_packaged", "slipway_traefik"
MOST_ARGUMENTS = 500
MOST_REPLICAS = 1000


@dataclass(frozen=True)
class Traefik:
    # Each as `--name=value` or `--name`.
    args: tuple[str, ...] = field(default=(), repr=False)
    replicas: int = 1
    image: str = ""


def names(value: Any) -> tuple[str, ...]:
    """In the order of NAMES. An INI inventory and `-e` give a list as its text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "- ")):
        value = [item for listed in yaml_reader.load_documents(value, VARIABLE) for item in _list(listed)]
    if not all(isinstance(item, str) for item in _list(value)):
        raise Invalid("This is not a list of names.", f"List any of {', '.join(NAMES)}, or write [] for none.")
    listed = [name for item in _list(value) for name in scalars.comma_separated(item)]
    for name in listed:
        if name not in NAMES:
            meant = nearest(name.lower(), NAMES)
            remedy = f"Did you mean {meant}?" if meant else "Choose from those, or write [] for none."
            raise Invalid(f"{shown(name)} is not one of {', '.join(NAMES)}.", remedy)
    return tuple(name for name in NAMES if name in listed)


def traefik(value: Any) -> Traefik:
    return Traefik(**layers.fields(layers.joined(value, TRAEFIK_VARIABLE), _READERS))


def secrets_in(settings: Traefik) -> set[str]:
    return {secret for argument in settings.args for secret in secrets.in_named(*argument.partition("=")[::2])}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _arguments(value: Any) -> tuple[str, ...]:
    if len(_list(value)) > MOST_ARGUMENTS:
        raise Invalid(f"There are more than {MOST_ARGUMENTS}.", "Use the catalogue's traefik, with a file of values.")
    return tuple(_argument(item) for item in _list(value) if not scalars.is_empty(item))


def _argument(value: Any) -> str:
    if not isinstance(value, str):
        raise Invalid(f"An item is {kind_of(value)}, not text.", "Write each as one string, as in --log.level=DEBUG.")
    name, equals, text = scalars.text(value).lstrip("-").partition("=")
    if not re.fullmatch(r"[A-Za-z][\w.\[\]-]*", name, re.ASCII):
        problem = f"{shown(name.split()[0] if name.split() else name)} is not followed by an equals sign and its value."
        raise Invalid(problem, "Write one argument to an item, as in --log.level=DEBUG.")
    return f"--{name}{equals}{text}"


_READERS: dict[str, Callable[[Any], Any]] = {
    "args": _arguments,
    "replicas": lambda value: scalars.number(value, 1, MOST_REPLICAS),
    "image": values.TYPES["image"].read,
}
