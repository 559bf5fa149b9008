"""Encryption under a passphrase, in the format age-encryption.org/v1, so that `age --decrypt` opens the files.

The program age itself reads a passphrase only from a terminal, which a timer does not have.
"""

from __future__ import annotations

import base64
import hmac
import itertools
import os
import re
from collections.abc import Iterator
from typing import IO

from .._base.errors import SlipwayError
from .._pki.cryptography import HKDF, ChaCha20Poly1305, InvalidTag, Scrypt, hashes

VERSION = b"age-encryption.org/v1"
CHUNK, TAG = 64 * 1024, 16
# scrypt needs 2 ** work KiB of memory.
WORK, MOST_WORK = 17, 20
_TEXT = rb"[A-Za-z0-9+/]"
_HEADER = re.compile(
    rb"(%s\n-> scrypt (%s{22}) ([1-9][0-9]?)\n(%s{43})\n---) (%s{43})\n" % (re.escape(VERSION), _TEXT, _TEXT, _TEXT)
)
DAMAGED = "It is cut short or damaged."


def encrypt(source: IO[bytes], passphrase: str) -> Iterator[bytes]:
    key, salt, nonce = os.urandom(16), os.urandom(16), os.urandom(16)
    wrapped = _wrapper(passphrase, salt, WORK).encrypt(bytes(12), key, None)
    header = b"%s\n-> scrypt %s %d\n%s\n---" % (VERSION, _encode(salt), WORK, _encode(wrapped))
    yield b"%s %s\n%s" % (header, _encode(_signature(key, header)), nonce)
    cipher = ChaCha20Poly1305(_derive(key, nonce, b"payload"))
    for position, chunk in _chunks(source, CHUNK):
        yield cipher.encrypt(position, chunk, None)


def decrypt(source: IO[bytes], passphrase: str) -> Iterator[bytes]:
    """Each chunk is authenticated as it is read. Truncation is detected only at the end."""
    found = _HEADER.fullmatch(b"".join(source.readline(100) for __ in range(4)))
    if not found:
        raise SlipwayError("Its header is damaged, or it is encrypted to a key and not under a passphrase.")
    header, salt, work, wrapped, signature = found.groups()
    if int(work) > MOST_WORK:
        raise SlipwayError("Its passphrase would take more than 1 GiB to check. Open it with `age --decrypt`.")
    try:
        key = _wrapper(passphrase, _decode(salt), int(work)).decrypt(bytes(12), _decode(wrapped), None)
    except InvalidTag:
        raise SlipwayError("slipway_backup_passphrase is not the passphrase that it was encrypted under.") from None
    if not hmac.compare_digest(_encode(_signature(key, header)), signature):
        raise SlipwayError(DAMAGED)
    cipher = ChaCha20Poly1305(_derive(key, source.read(16), b"payload"))
    for position, chunk in _chunks(source, CHUNK + TAG):
        try:
            yield cipher.decrypt(position, chunk, None)
        except InvalidTag:
            raise SlipwayError(DAMAGED) from None


def _chunks(source: IO[bytes], size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each with its nonce, which holds its number and whether it is the last."""
    chunk = source.read(size)
    for number in itertools.count():
        following = source.read(size)
        yield number.to_bytes(11, "big") + bytes([not following]), chunk
        if not following:
            return
        chunk = following


def _wrapper(passphrase: str, salt: bytes, work: int) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(Scrypt(VERSION + b"/scrypt" + salt, 32, 1 << work, 8, 1).derive(passphrase.encode()))


def _derive(key: bytes, salt: bytes, purpose: bytes) -> bytes:
    return HKDF(hashes.SHA256(), 32, salt or None, purpose).derive(key)


def _signature(key: bytes, header: bytes) -> bytes:
    return hmac.digest(_derive(key, b"", b"header"), header, "sha256")


def _encode(data: bytes) -> bytes:
    return base64.b64encode(data).rstrip(b"=")


def _decode(text: bytes) -> bytes:
    return base64.b64decode(text + b"==")
