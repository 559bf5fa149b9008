"""The kinds of host beside the default one. Each is built when a host first asks for it."""

from __future__ import annotations

from pathlib import Path

from . import prepare
from .layout import DEFAULT_KIND, KINDS_IN_USE, MIRROR, Builds, Host

_KEY = "/etc/apt/keyrings/lab.asc"


def provide(kind: str) -> None:
    """Builds the kind's image and apt source, and has the mirror serve the latter."""
    if kind == DEFAULT_KIND:
        return
    for name, built in prepare.kind(kind, Builds.required()).items():
        link = KINDS_IN_USE / name / kind
        if link.resolve() != built:
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(built)


def image(host: Host) -> Path:
    if host.kind == DEFAULT_KIND:
        return Path(Builds.required().image)
    return (KINDS_IN_USE / "image" / host.kind).resolve()


def emulator(host: Host) -> Path:
    return (KINDS_IN_USE / "qemu" / host.kind).resolve()


def apt_files(host: Host) -> dict[str, str]:
    if host.kind == DEFAULT_KIND:
        return {"etc/apt/sources.list": f"deb [trusted=yes] {MIRROR}/apt ./\n"}
    return {
        "etc/apt/sources.list": f"deb [signed-by={_KEY}] {MIRROR}/apt/{host.kind} ./\n",
        _KEY[1:]: (KINDS_IN_USE / "apt" / host.kind / "key.asc").read_text(),
    }
