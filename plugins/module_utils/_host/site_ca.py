"""Puts a site's own CAs into the host's trust store, where apt, dnf, containerd and Helm all look."""

from __future__ import annotations

import glob
import hashlib
import os
import tempfile
from collections.abc import Mapping, Sequence

from .._base import files, paths
from .._base.outcome import Outcome
from .._base.process import run, which
from . import distributions, packages


def _family() -> distributions.Family:
    """The one whose directory for anchors is there. Debian's comes only with its package."""
    others = (each for each in distributions.FAMILIES if each is not distributions.DEBIAN)
    return next((each for each in others if os.path.isdir(each.anchors)), distributions.DEBIAN)


def _anchors() -> str:
    return _family().anchors


def installed() -> list[str]:
    return sorted(glob.glob(f"{_anchors()}/slipway-{'[0-9a-f]' * 16}.crt"))


def trust(certificates: Sequence[str], outcome: Outcome, check_mode: bool) -> None:
    """Those that an earlier run added, and that are not among these, are taken out."""
    # Debian takes one certificate a file.
    wanted = {f"{_anchors()}/slipway-{hashlib.sha256(pem.encode()).hexdigest()[:16]}.crt": pem for pem in certificates}
    added = [path for path, pem in wanted.items() if files.read_text(path) != pem]
    dropped = [path for path in installed() if path not in wanted]
    outcome.changes += [*(f"trust {path}" for path in added), *(f"remove {path}" for path in dropped)]
    # This marker lets the next run rebuild the store, if this one dies after changing the files.
    unfinished = f"{paths.PROGRAMS}/.trust-store-is-stale"
    if check_mode or not (added or dropped or os.path.exists(unfinished)):
        return
    files.write(unfinished, "")
    for path in added:
        files.write(path, wanted[path], 0o644)
    for path in dropped:
        files.remove(path)
    command = _family().update_trust
    # Where the program is missing, its package builds the store when it is installed.
    if which(command[0]):
        run(command, timeout=300)
    files.remove(unfinished)


def install_packages(needs: Sequence[str], env: Mapping[str, str], certificates: Sequence[str]) -> None:
    """Until a host has a trust store, a package source behind the site's CA needs that CA named."""
    if not certificates or packages.locate("certificates"):
        packages.install(needs, env)
        return
    with tempfile.NamedTemporaryFile("w", suffix=".crt") as ca_file:
        ca_file.write("".join(certificates))
        ca_file.flush()
        # apt downloads as a user of its own.
        os.chmod(ca_file.name, 0o644)
        packages.install(needs, env, ca_file.name)
