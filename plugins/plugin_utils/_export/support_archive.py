"""Writes the support archive on the controller."""

from __future__ import annotations

import io
import os
import tarfile
import tempfile
import time
from collections.abc import Iterable

from ...module_utils._base import files
from ...module_utils._base.errors import SlipwayError


def _plain(path: str) -> str:
    """A host chooses the names of its files, and none may lead out of the archive's directory."""
    return "/".join(part for part in path.split("/") if part not in ("", ".", ".."))


def write(directory: str, cluster: str, texts: Iterable[tuple[str, str]]) -> str:
    """Returns its path. Each text is packed as it comes, since all of a large cluster's would not fit in memory."""
    name = f"slipway-support-{cluster}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
    place = os.path.abspath(os.path.expanduser(directory))
    try:
        os.makedirs(place, 0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=place, prefix=".slipway-") as scratch:
            with tarfile.open(f"{scratch}/archive", "w:gz") as archive:
                for path, text in texts:
                    member, data = tarfile.TarInfo(f"{name}/{_plain(path)}"), text.encode(errors="replace")
                    member.size, member.mode, member.mtime = len(data), 0o600, int(time.time())
                    archive.addfile(member, io.BytesIO(data))
            os.chmod(f"{scratch}/archive", 0o600)
            files.replace(f"{scratch}/archive", f"{place}/{name}.tar.gz")
    except OSError as error:
        raise SlipwayError(
            f"slipway_support_dir: {place} cannot be written ({error.strerror}). Choose another."
        ) from None
    return f"{place}/{name}.tar.gz"
