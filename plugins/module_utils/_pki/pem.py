"""What a survey needs to know of a certificate, with the standard library alone."""

from __future__ import annotations

import base64
import calendar
import hashlib
import re
import time

from .._base import files

_UTC_TIME, _EXTENSIONS = 0x17, 0xA3
_SUBJECT_KEY, _AUTHORITY_KEY = bytes.fromhex("551d0e"), bytes.fromhex("551d23")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----(.+?)-----END", re.DOTALL)


def file_hash(path: str) -> str:
    """SHA-256 of a CA file's bytes, as in a `K10` token. Empty if there is no file."""
    data = files.read_bytes(path)
    return hashlib.sha256(data).hexdigest() if data else ""


def expiry(path: str) -> int:
    return expiry_of(files.read_bytes(path) or b"")


def expiry_of(pem: bytes) -> int:
    return _validity(pem, 1)


def start(path: str) -> int:
    return start_of(files.read_bytes(path) or b"")


def start_of(pem: bytes) -> int:
    return _validity(pem, 0)


def key_id(pem: bytes) -> str:
    """The identifier of the first certificate's key. Empty if there is none to read."""
    return _extension(pem, _SUBJECT_KEY).hex()


def issuer_id(path: str) -> str:
    """The same, of the key that has signed it."""
    try:
        return dict(_elements(_extension(files.read_bytes(path) or b"", _AUTHORITY_KEY))).get(0x80, b"").hex()
    except IndexError:
        return ""


def _fields(pem: bytes) -> list[tuple[int, bytes]]:
    """Of the first certificate. Raises IndexError or ValueError if there is none."""
    certificate = _elements(base64.b64decode(_CERTIFICATE.findall(pem)[0]))[0][1]
    return _elements(_elements(certificate)[0][1])


def _extension(pem: bytes, identifier: bytes) -> bytes:
    try:
        listed = [_elements(each) for __, each in _elements(_elements(dict(_fields(pem))[_EXTENSIONS])[0][1])]
        return next((_elements(each[-1][1])[0][1] for each in listed if each[0][1] == identifier), b"")
    except (LookupError, ValueError):
        return b""


def _validity(pem: bytes, which: int) -> int:
    """When the first certificate starts (0) or ends (1), in seconds since 1970. 0 if there is none to read."""
    try:
        # Version, serial number, algorithm and issuer come before the validity.
        validity = _fields(pem)[4][1]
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
