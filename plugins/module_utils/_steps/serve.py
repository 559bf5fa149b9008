"""Runs one step on a host: loads its spec, takes the host's lock and calls the spec's function."""

from __future__ import annotations

import contextlib
import importlib
import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from .._base import progress
from .._base.errors import SlipwayError, describe
from .._base.host_lock import host_lock
from .._model.serialization import load


def resolve(name: str) -> Any:
    """A class or function by its dotted name below module_utils."""
    module, __, attribute = name.rpartition(".")
    return getattr(importlib.import_module(f"..{module}", __package__), attribute)


def serve(kind: str, fields: Mapping[str, Any], check_mode: bool) -> dict[str, Any]:
    """Returns the step's `outcome`, or an `error` for the operator."""
    os.umask(0o022)
    spec = load(resolve(kind), fields)
    lock = host_lock() if spec.takes_host_lock and not check_mode else contextlib.nullcontext()
    try:
        with progress.reported(), lock:
            return {"outcome": asdict(resolve(spec.function)(spec, check_mode))}
    except (SlipwayError, OSError) as error:
        return {"error": describe(error)}
