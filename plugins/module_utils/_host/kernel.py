"""Kernel modules and settings, now. Files in modules-load.d and sysctl.d repeat them at boot."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from .._base import files
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.process import run

_SWAP = str.maketrans("./", "/.")


def setting_path(name: str) -> str:
    """As in sysctl.d, a slash stands for a dot in the name of an interface."""
    return f"/proc/sys/{name.translate(_SWAP)}"


def settings_in(path: str) -> dict[str, str]:
    """The settings of a file in the format of sysctl.d, with names as `setting_path` takes them."""
    found = {}
    for line in (files.read_bytes(path) or b"").decode(errors="replace").splitlines():
        name, equals, value = (part.strip() for part in line.partition("="))
        if equals and not name.startswith(("#", ";")):
            name = name.removeprefix("-")
            found[name.translate(_SWAP) if "/" in name.partition(".")[0] else name] = value
    return found


def load(modules: Sequence[str]) -> None:
    # A module that is built in, or that a container's host has loaded, fails here and works all the same.
    run(["modprobe", "--all", "--quiet", *modules], check=False)


def apply(settings: Mapping[str, str], outcome: Outcome, check_mode: bool) -> None:
    # Turning forwarding on drops the routes that routers advertised, except where accept_ra is already 2.
    for name, value in sorted(settings.items(), key=lambda item: not item[0].endswith(".accept_ra")):
        path = setting_path(name)
        if (files.read_text(path) or "").strip() == value:
            continue
        outcome.change(f"set {name}={value}")
        if check_mode:
            continue
        if not os.path.exists(path):
            raise SlipwayError(
                f"The kernel has no {name}. Install the package with its modules (br_netfilter), and reboot."
            )
        try:
            with open(path, "w") as stream:
                stream.write(value)
        except OSError as error:
            raise SlipwayError(
                f"Cannot set {name} to {value}: {error.strerror}. In a container, set it on its host."
            ) from None
