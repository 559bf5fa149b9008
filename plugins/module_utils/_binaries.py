"""Downloads release files. Nothing reaches its place before its checksum has been verified."""

from __future__ import annotations

import base64
import hashlib
import http.client
import os
import re
import shutil
import tarfile
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from . import _files, _layout
from ._errors import SlipwayError

TRIES = 3
TIMEOUT = 20
LARGEST_CHECKSUM_FILE = 1 << 20


def absent(download: Mapping[str, Any]) -> bool:
    return not all(os.access(path, os.X_OK) for path in download["files"].values())


def fetch(download: Mapping[str, Any]) -> None:
    """`files` maps names in the archive to paths. A bare binary has the empty name."""
    url = download["url"]
    _files.make_directory(_layout.PROGRAMS)
    with tempfile.TemporaryFile(dir=_layout.PROGRAMS) as stream:
        _download(download["checksum_url"], stream)
        stream.seek(0)
        listing = stream.read(LARGEST_CHECKSUM_FILE).decode("utf-8", "replace")
        expected = checksum_for(listing, url.rpartition("/")[2])
        if not expected:
            raise SlipwayError(
                f"{shown(download['checksum_url'])} holds no checksum for {shown(url)}. Check slipway_mirror."
            )
        found = _download(url, stream)
        if found != expected:
            raise SlipwayError(
                f"The checksum of {shown(url)} is wrong: expected {expected}, found {found}. "
                "It was not installed. Check slipway_mirror and any proxy."
            )
        stream.seek(0)
        if "" in download["files"]:
            _place(stream, download["files"][""])
        else:
            _unpack(stream, download["files"], url)


def checksum_for(listing: str, name: str) -> str:
    """Takes a bare hash, or `hash  name` lines, also inside a clear signature."""
    for found in re.finditer(r"^\ufeff?([0-9a-fA-F]{64})(?:[ \t]+\*?(\S+))?\s*$", listing, re.MULTILINE):
        if found[2] is None or os.path.basename(found[2]) == name:
            return found[1].lower()
    return ""


def shown(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _download(url: str, stream: IO[bytes]) -> str:
    request, parts = urllib.request.Request(shown(url)), urlsplit(url)
    if parts.username is not None:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    for attempt in range(1, TRIES + 1):
        digest = hashlib.sha256()
        stream.seek(0)
        stream.truncate()
        try:
            with urllib.request.build_opener().open(request, timeout=TIMEOUT) as response:
                while block := response.read(1 << 20):
                    digest.update(block)
                    stream.write(block)
                if response.length:
                    raise OSError("the download was cut off")
            return digest.hexdigest()
        except urllib.error.HTTPError as error:
            cause = f"HTTP {error.code}"
            if error.code < 500:
                break
        except (OSError, http.client.HTTPException) as error:
            cause = str(getattr(error, "reason", error))
        if attempt < TRIES:
            time.sleep(attempt)
    raise SlipwayError(f"Cannot download {shown(url)}: {cause}. Check slipway_mirror, the versions and any proxy.")


def _unpack(stream: IO[bytes], files: Mapping[str, str], url: str) -> None:
    wanted = dict(files)
    try:
        with tarfile.open(fileobj=stream, mode="r|gz") as archive:
            for member in archive:
                content = archive.extractfile(member) if member.isfile() else None
                if content and os.path.basename(member.name) in wanted:
                    _place(content, wanted.pop(os.path.basename(member.name)))
    except tarfile.TarError as error:
        raise SlipwayError(f"{shown(url)} is not a readable archive: {error}.") from None
    if wanted:
        raise SlipwayError(f"{shown(url)} lacks {', '.join(wanted)}. Check slipway_mirror and slipway_versions.")


def _place(source: IO[bytes], path: str) -> None:
    _files.make_directory(os.path.dirname(path))
    partial = f"{os.path.dirname(path)}/.{os.path.basename(path)}.partial"
    with open(partial, "wb") as target:
        shutil.copyfileobj(source, target, 1 << 20)
        target.flush()
        os.fchmod(target.fileno(), 0o755)
        os.fsync(target.fileno())
    _files.replace(partial, path)
