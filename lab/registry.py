"""The storage and the configuration of the open registry and of the private one."""

from __future__ import annotations

import json
from pathlib import Path

from . import tls
from .layout import GATEWAY, PASSWORD_BCRYPT, PRIVATE_REGISTRY_PORT, REGISTRY, STATE, USER
from .system import run, write

_OPEN = STATE / "registry"
_PRIVATE = STATE / "private-registry"


def add_images(build: Path) -> None:
    """Copies a build's images, so that those pushed later stay out of the cache."""
    for source, storage in ((build / "storage", _OPEN), (build / "private-storage", _PRIVATE)):
        if source.exists():
            run("cp", "-a", "--no-target-directory", source, storage)


def _configure(storage: Path, **sections: object) -> Path:
    path = storage.with_suffix(".yml")
    common = {"version": "0.1", "log": {"level": "error"}, "storage": {"filesystem": {"rootdirectory": str(storage)}}}
    write(path, json.dumps({**common, **sections}))
    return path


def configure_open() -> Path:
    return _configure(_OPEN, http={"addr": REGISTRY})


def configure_private() -> Path:
    passwords = STATE / "htpasswd"
    write(passwords, f"{USER}:{PASSWORD_BCRYPT}\n")
    certificate = {"certificate": str(tls.CERTIFICATE), "key": str(tls.KEY)}
    return _configure(
        _PRIVATE,
        http={"addr": f"{GATEWAY}:{PRIVATE_REGISTRY_PORT}", "tls": certificate},
        auth={"htpasswd": {"realm": "lab", "path": str(passwords)}},
    )
