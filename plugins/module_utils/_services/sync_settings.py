"""Reading the JSON settings that the playbook leaves for the balancer and the sync service."""

from __future__ import annotations

from typing import Any

from .._base import files
from .._base.errors import SlipwayError

REMEDY = "Run the playbook again to rewrite it."


def read(path: str) -> Any:
    try:
        return files.read_json(path)
    except ValueError:
        raise SlipwayError(f"{path} is not valid JSON. {REMEDY}") from None
    except OSError as error:
        raise SlipwayError(f"{path} cannot be read: {error.strerror}.") from None


def require(section: Any, where: str, *keys: str) -> dict[str, Any]:
    if not isinstance(section, dict):
        raise SlipwayError(f"{where} is missing or is not a JSON object. {REMEDY}")
    missing = [key for key in keys if section.get(key) in (None, "")]
    if missing:
        raise SlipwayError(f"{where} lacks {', '.join(missing)}. {REMEDY}")
    return section


def load(path: str, *keys: str) -> dict[str, Any]:
    return require(read(path), path, *keys)
