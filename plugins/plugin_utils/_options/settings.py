"""What one host is set to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._formats.faults import Fault
from .._formats.registries import Registries
from .table import BY_NAME
from .variables import Variables


@dataclass(frozen=True)
class Settings:
    """Two are equal when they ask for the same, however it was written. A value at fault reads as its default."""

    values: Mapping[str, Any] = field(repr=False)
    variables: Variables
    registries: Registries = field(repr=False)
    texts: Mapping[str, str] = field(repr=False)
    faults: tuple[Fault, ...]
    wanted: tuple[str, ...]
    origins: Mapping[str, str] = field(compare=False)
    warnings: tuple[str, ...] = field(compare=False)
    secrets: tuple[str, ...] = field(compare=False, repr=False)
    from_k3s_ansible: bool = field(compare=False)

    def __getitem__(self, key: str) -> Any:
        return self.values.get(key, BY_NAME[key].default)

    def is_set(self, key: str) -> bool:
        return BY_NAME[key].name in self.origins

    def origin(self, key: str) -> str:
        """The variable or file that sets an option or one of our variables. Where none does, the one to set it in."""
        return self.origins.get(key) or ("slipway_config" if key in BY_NAME else key)

    def file_text(self, key: str) -> str:
        return self.texts.get(key, "")
