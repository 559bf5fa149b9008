"""What a host has of the kubelet's image credential providers."""

from __future__ import annotations

import codecs
import os
import stat
from typing import Any

from .._base.args import build_args
from .._base.errors import SlipwayError

DEFAULT_BIN_DIR = "/var/lib/rancher/credentialprovider/bin"
DEFAULT_CONFIG = "/var/lib/rancher/credentialprovider/config.yaml"

_MAX_BYTES = 1024 * 1024


def kubelet_args(bin_dir: str, config: str) -> list[str]:
    """No feature gate goes with these: the kubelet has dropped it, and exits when given it."""
    return build_args({"image-credential-provider-bin-dir": bin_dir, "image-credential-provider-config": config})


def unavailable_reason(bin_dir: str, config: str) -> str:
    """Empty when both paths exist and are of the right type."""
    for label, path, is_right, kind in (
        ("bin directory", bin_dir, stat.S_ISDIR, "a directory"),
        ("config", config, stat.S_ISREG, "a file"),
    ):
        try:
            mode = os.stat(path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return f"The {label} {path} does not exist."
        except OSError as error:
            return f"The {label} {path} cannot be examined: {error.strerror}."
        if not is_right(mode):
            return f"The {label} {path} is {'a directory, ' if stat.S_ISDIR(mode) else ''}not {kind}."
    return ""


def look(bin_dir: str, config: str) -> dict[str, Any]:
    """All that the controller needs to judge the setup. `text` may hold secrets.

    `programs` says of each entry in the bin directory whether it can be run.
    """
    reason = unavailable_reason(bin_dir, config)
    found = {"available": not reason, "reason": reason, "bin_dir": bin_dir, "config": config}
    if reason:
        return found
    try:
        programs = {name: _can_run(os.path.join(bin_dir, name)) for name in os.listdir(bin_dir) if name.isprintable()}
        return {**found, "programs": programs, "text": _read(config)}
    except OSError as error:
        raise SlipwayError(f"Cannot read {error.filename or config}: {error.strerror}. Use `become`.") from None


def _can_run(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _read(path: str) -> str:
    with open(path, "rb") as stream:
        data = stream.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise SlipwayError(f"{path} is larger than 1 MiB. Check that it is the providers' configuration.")
    try:
        # The kubelet's YAML parser also takes UTF-16 that has a byte order mark.
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SlipwayError(f"{path}, line {line}: the text is not UTF-8. Save it as UTF-8.") from None
