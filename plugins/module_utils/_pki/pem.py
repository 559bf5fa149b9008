"""What a survey needs to know of a certificate, with the standard library alone."""

from __future__ import annotations

import base64
import calendar
import hashlib
import re
import time

from .._base import files

_UTC_TIME = 0x17


def file_hash(path: str) -> str:
    """SHA-256 of a CA file's bytes, as in a `K10` token. Empty if there is no file."""
    data = files.read_bytes(path)
    return hashlib.sha256(data).hexdigest() if data else ""


def expiry(path: str) -> int:
    return expiry_of(files.read_bytes(path) or b"")


def expiry_of(pem: bytes) -> int:
    return _validity(pem, 1)


def start(path: str) -> int:
    return _validity(files.read_bytes(path) or b"", 0)


def _validity(pem: bytes, which: int) -> int:
    """When the first certificate starts (0) or ends (1), in seconds since 1970. 0 if there is none to read."""
    found = re.search(rb"-----BEGIN CERTIFICATE-----(.+?)-----END", pem, re.DOTALL)
    if not found:
        return 0
    try:
        certificate = _elements(base64.b64decode(found[1]))[0][1]
        # Version, serial number, algorithm and issuer come before the validity.
        validity = _elements(_elements(certificate)[0][1])[4][1]
        tag, date = _elements(validity)[which]
        return calendar.timegm(time.strptime(date.decode(), "%y%m%d%H%M%SZ" if tag == _UTC_TIME else "%Y%m%d%H%M%SZ"))
    except (IndexError, ValueError):
        return 0


def _elements(der: bytes) -> list[tuple[int, bytes]]:
    elements, position = [], 0
    while position < len(der):
        tag, length = der[position], der[position + 1]
        position += 2
        if length & 0x80:
            width = length & 0x7F
            length = int.from_bytes(der[position : position + width], "big")
            position += width
        elements.append((tag, der[position : position + length]))
        position += length
    return elements
