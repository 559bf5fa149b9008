"""The previous release, taken from the repository's own history."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from .layout import CHECKOUT
from .system import LabError

VERSION, COMMIT = "0.2.0", "9783d0ffeda443e527537620cc34693b47829a13"


def check_out(parent: Path) -> Path:
    """Returns a new directory below `parent` that holds the release."""
    # The lab runs this as root, who may not own the clone.
    command = ["git", "-c", f"safe.directory={CHECKOUT}", "archive", COMMIT]
    archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise LabError(
            f"{VERSION} is taken from the repository's history, and its commit {COMMIT} cannot be read. "
            f"Use a full clone; `git fetch --unshallow` completes a shallow one.\n{archive.stderr.decode()}"
        )
    root = parent / VERSION
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    subprocess.run(["tar", "--extract", "--directory", root], input=archive.stdout, check=True)
    return root
