"""Reads a server's copy of the shared keys, and replaces it while the server runs."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

from .._base import files
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._model import stored
from .._model.key_state import KeyState
from .._model.own_state import SHARED
from .._model.serialization import load
from .._pki import key_files, lifetime
from . import certificates

STATE = os.path.basename(Layout("").key_state)
_NAMES = (*(f"{prefix}{name}" for prefix in ("old-", "new-", "") for name in (*SHARED, key_files.CHAIN)), STATE)


def read(layout: Layout) -> dict[str, str]:
    found = {name: files.read_text(layout.key(name)) for name in _NAMES}
    return {name: text for name, text in found.items() if text is not None}


def state(layout: Layout) -> KeyState:
    return stored.read_whole(KeyState, layout.key_state) or KeyState()


def state_in(contents: Mapping[str, str]) -> KeyState:
    return load(KeyState, json.loads(contents.get(STATE, "{}")))


def replace(layout: Layout, contents: Mapping[str, str], outcome: Outcome) -> None:
    """File by file, since static pods have the directory mounted.

    The state is written after the keys, so a server that is cut off gets them all again. Its own certificates follow at
    once, as it would otherwise not trust itself.
    """
    before, retired = read(layout), f"{layout.keys}-retired-{state_in(contents).serial}"
    with certificates.lock():
        for name in before.keys() - contents.keys():
            if name.startswith("old-"):
                files.make_directory(retired, 0o700)
                files.write(f"{retired}/{name.removeprefix('old-')}", before[name])
        for name in _NAMES:
            if name in contents and files.write(layout.key(name), contents[name]):
                outcome.change(layout.key(name))
        for name in before.keys() - contents.keys():
            files.remove(layout.key(name))
        if os.path.isdir(retired):
            outcome.change(f"set the retired keys aside in {retired}")
        if os.path.exists(layout.leaf(certificates.RECORD)):
            outcome.changes += certificates.converge(certificates.recorded(layout), lifetime.BY_RUN).changes
