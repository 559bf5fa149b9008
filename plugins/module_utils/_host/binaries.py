"""Downloads release files. Nothing reaches its place before its checksum has been verified."""

from __future__ import annotations

import contextlib
import hashlib
import http.client
import io
import os
import re
import shutil
import ssl
import tarfile
import tempfile
import time
import urllib.error
import zlib
from collections.abc import Iterator, Mapping
from typing import IO, Any

from .._base import files, paths, wholeness
from .._base.errors import SlipwayError
from .._base.http import Network, shown
from .._base.progress import Activity, doing
from .._model.downloads import Download

TRIES = 4
TIMEOUT = 20
BLOCK = 1 << 20
LARGEST_CHECKSUM_FILE = 1 << 20
LARGEST_RELEASE_FILE = 2 << 30
_ADVICE = {
    401: "Check the user and password in its URL.",
    403: "Check the user and password in its URL, and what any proxy allows.",
    407: "Check the proxy's user and password in slipway_env.",
}
_RELEASE_ADVICE = "Check slipway_mirror, the versions and any proxy."


class NotFound(SlipwayError):
    """The server answered, and has no such file."""


def absent(download: Download) -> bool:
    return not all(os.access(path, os.X_OK) and wholeness.program(path) for path in download.files.values())


def read_url(url: str, limit: int, network: Network | None = None) -> bytes:
    """At most `limit` bytes. On a host the site's CAs are among the system's, so `Network(env)` is enough."""
    buffer = io.BytesIO()
    _download(url, buffer, limit, network or Network(), "Check the address and any proxy.")
    return buffer.getvalue()


def save(download: Download, stream: IO[bytes], network: Network) -> str:
    """Writes a release file to `stream`, and returns its checksum: the pinned `sha256`, or else the published one."""
    url, expected = download.url, download.sha256
    if not expected:
        listing = io.BytesIO()
        _download(download.checksum_url, listing, LARGEST_CHECKSUM_FILE, network, _RELEASE_ADVICE)
        expected = checksum_for(listing.getvalue().decode("utf-8", "replace"), url.rpartition("/")[2])
    if not expected:
        raise SlipwayError(f"{shown(download.checksum_url)} holds no checksum for {shown(url)}. Check slipway_mirror.")
    source = download.source
    advice = f"Check {source} and any proxy." if source else _RELEASE_ADVICE
    found = _download(url, stream, LARGEST_RELEASE_FILE, network, advice, expected)
    if found != expected:
        suspects = "slipway_checksums, slipway_mirror" if download.sha256 else "slipway_mirror"
        raise SlipwayError(
            f"The checksum of {shown(url)} is wrong: expected {expected}, found {found}. "
            f"It was not installed. Check {source or suspects} and any proxy."
        )
    return found


def fetch(download: Download, network: Network) -> None:
    if "" in download.files:
        with _placing(download.files[""]) as target:
            save(download, target, network)
        return
    files.make_directory(paths.PROGRAMS)
    with tempfile.TemporaryFile(dir=paths.PROGRAMS) as stream:
        save(download, stream, network)
        install(stream, download.files, shown(download.url))


def install(stream: IO[bytes], files: Mapping[str, str], name: str) -> None:
    """`files` maps names in the archive to paths. A bare binary has the empty name."""
    stream.seek(0)
    with doing(f"unpacking {os.path.basename(name)}"):
        if "" in files:
            _place(stream, files[""])
        else:
            _unpack(stream, files, name)


def sha256_of(stream: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := stream.read(BLOCK):
        digest.update(block)
    return digest.hexdigest()


def checksum_for(listing: str, name: str) -> str:
    """Takes a bare hash, or `hash  name` lines, also inside a clear signature."""
    for found in re.finditer(r"^\ufeff?([0-9a-fA-F]{64})(?:[ \t]+\*?(\S+))?\s*$", listing, re.MULTILINE):
        if found[2] is None or os.path.basename(found[2]) == name:
            return found[1].lower()
    return ""


def _download(url: str, stream: IO[bytes], limit: int, network: Network, advice: str, expected: str = "") -> str:
    with doing(f"downloading {os.path.basename(shown(url))}") as activity:
        return _try_to_download(url, stream, limit, network, advice, expected, activity)


def _try_to_download(
    url: str, stream: IO[bytes], limit: int, network: Network, advice: str, expected: str, activity: Activity
) -> str:
    failure = SlipwayError
    for attempt in range(1, TRIES + 1):
        try:
            with network.open(url, TIMEOUT) as response:
                found = _copy(response, stream, limit, url, activity)
                # Without a stated length, only the checksum tells that the end is missing.
                if not expected or found == expected or "Content-Length" in response.headers or attempt == TRIES:
                    return found
                cause = "the download was cut off"
        except urllib.error.HTTPError as error:
            cause, advice = f"HTTP {error.code}", _ADVICE.get(error.code, advice)
            failure = NotFound if error.code == 404 else SlipwayError
            if error.code < 500 and error.code not in (408, 429):
                break
        except (ValueError, http.client.InvalidURL):
            # The text of these exceptions can quote a proxy's password.
            cause = "its address or the proxy's is not a valid URL"
            break
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", None) or error
            cause = "the download was cut off" if isinstance(error, http.client.IncompleteRead) else str(reason)
            if isinstance(reason, FileNotFoundError) and url.startswith("file:"):
                failure, cause = NotFound, "there is no such file"
                break
            if isinstance(reason, ssl.SSLCertVerificationError):
                cause = f"its certificate is not trusted ({reason.verify_message})"
                advice = "If your site has a CA of its own, give it in slipway_ca_certificates."
                break
        if attempt < TRIES:
            activity.detail = f"try {attempt + 1} of {TRIES}, after: {cause}"
            time.sleep(attempt)
    raise failure(f"Cannot download {shown(url)}: {cause}. {advice}")


def _copy(response: Any, stream: IO[bytes], limit: int, url: str, activity: Activity) -> str:
    digest, length = hashlib.sha256(), getattr(response, "length", None)
    whole = f" of {length / 1e6:.0f}" if length else ""
    stream.seek(0)
    stream.truncate()
    while block := response.read(BLOCK):
        digest.update(block)
        stream.write(block)
        activity.detail = f"{stream.tell() / 1e6:.0f}{whole} MB"
        if stream.tell() > limit:
            raise SlipwayError(f"{shown(url)} is larger than the limit of {limit:,} bytes. Check the address.")
    if getattr(response, "length", None):
        raise http.client.IncompleteRead(b"")
    return digest.hexdigest()


def _unpack(stream: IO[bytes], files: Mapping[str, str], name: str) -> None:
    wanted = dict(files)
    try:
        with tarfile.open(fileobj=stream, mode="r:gz") as archive:
            for member in archive:
                content = archive.extractfile(member) if member.isfile() else None
                if content and os.path.basename(member.name) in wanted:
                    _place(content, wanted.pop(os.path.basename(member.name)))
                if not wanted:
                    break
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise SlipwayError(f"{name} is not a readable archive: {error}.") from None
    if wanted:
        raise SlipwayError(f"{name} lacks {', '.join(wanted)}. Check slipway_mirror and slipway_versions.")


def _place(source: IO[bytes], path: str) -> None:
    with _placing(path) as target:
        shutil.copyfileobj(source, target, BLOCK)


@contextlib.contextmanager
def _placing(path: str) -> Iterator[IO[bytes]]:
    """What the block writes becomes the program, unless the block fails."""
    files.make_directory(os.path.dirname(path))
    partial = f"{os.path.dirname(path)}/.{os.path.basename(path)}.partial"
    files.remove(partial)
    try:
        with open(partial, "wb") as target:
            yield target
            target.flush()
            os.fchmod(target.fileno(), 0o755)
            os.fsync(target.fileno())
    except Exception:
        files.remove(partial)
        raise
    files.replace(partial, path)
