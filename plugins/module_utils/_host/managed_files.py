"""Compares a wanted file with the one on disk, and writes it."""

from __future__ import annotations

from dataclasses import replace

from .._base import files
from .._base.outcome import Outcome
from .._model.component import File

HIDDEN = "(content hidden, as it can hold secrets)\n"


def on_disk(file: File) -> File:
    return replace(file, content=files.read_text(file.path) or "", mode=files.mode_of(file.path) or 0)


def put(file: File, outcome: Outcome, check_mode: bool) -> bool:
    found = on_disk(file)
    same_content = found.stable_content() == file.stable_content()
    if same_content and found.mode == file.mode:
        return False
    if same_content:
        outcome.change(file.path, f"mode {found.mode:04o}\n", f"mode {file.mode:04o}\n")
    elif file.secret:
        outcome.change(file.path, "", HIDDEN)
    else:
        outcome.change(file.path, found.content, file.content)
    if not check_mode:
        files.write(file.path, found.content if same_content else file.content, file.mode)
    return True
