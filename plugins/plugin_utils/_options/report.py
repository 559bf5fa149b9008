"""Collects what reading one host's input brings up: faults, warnings and the secrets to keep out of both."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from ...module_utils._base.errors import SlipwayError
from .._formats.faults import Fault

_SHOWN_LENGTH = 80
# Masking a shorter secret would garble ordinary words, and so give it away.
_BLANKED_LENGTH = 8


class Invalid(SlipwayError):
    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem = problem
        self.remedy = remedy


class Report:
    def __init__(self, host: str) -> None:
        self.host = host
        self.warnings: dict[str, None] = {}
        self.secrets: set[str] = set()
        self.unreadable: set[str] = set()  # options whose default must not be mistaken for what the user meant
        self._faults: dict[tuple[str, str, str], None] = {}

    def fault(self, variable: str, problem: str, remedy: str) -> None:
        self._faults[variable, problem, remedy] = None

    def warn(self, variable: str, text: str) -> None:
        self.warnings[f"{variable}: {text}"] = None

    @contextmanager
    def reading(self, variable: str, key: str = "") -> Iterator[None]:
        """Records an error in the block as a fault of `variable`, and goes on after the block."""
        prefix = f"{key}: " if key else ""
        try:
            yield
        except Invalid as error:
            self.unreadable.add(key)
            self.fault(variable, prefix + error.problem, error.remedy)
        except SlipwayError as error:
            self.fault(variable, prefix + str(error).removeprefix(variable).lstrip(",: "), "")

    def faults(self) -> tuple[Fault, ...]:
        return tuple(
            Fault(self.host, variable, self._blank(problem), self._blank(remedy))
            for variable, problem, remedy in self._faults
        )

    def _blank(self, text: str) -> str:
        for secret in sorted(self.secrets, key=len, reverse=True):
            if len(secret) >= _BLANKED_LENGTH:
                text = text.replace(secret, "********")
        return text


def shown(text: str) -> str:
    """A value, quoted for a message. What could be a login is left out, as is a long value's end."""
    if "@" in text:
        text = "...@" + text.rpartition("@")[2]
    return repr(text if len(text) <= _SHOWN_LENGTH else text[:_SHOWN_LENGTH].rpartition(" ")[0] + "...")


def shown_key(key: str) -> str:
    """A key, without the value that a missing space or colon may have joined to it."""
    start = re.split(r"[^\w.+-]", key[:_SHOWN_LENGTH], maxsplit=1)[0]
    return repr(start if start == key else start + "...")


def kind_of(value: Any) -> str:
    kinds = ((bool, "a boolean"), ((int, float), "a number"), (str, "text"), (dict, "a mapping"), (list, "a list"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "empty" if value is None else "not text")


@lru_cache(maxsize=1024)
def nearest(word: str, known: tuple[str, ...], likeness: float = 0.6) -> str:
    return next(iter(difflib.get_close_matches(word[:_SHOWN_LENGTH], known, 1, likeness)), "")
