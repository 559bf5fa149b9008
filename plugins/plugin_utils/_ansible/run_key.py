"""Encrypts under a key that exists only in the memory of ansible-playbook and its workers."""

from __future__ import annotations

import hmac
import multiprocessing
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

NONCE_BYTES = 12


def _cipher() -> AESGCM:
    # ansible-core depends on cryptography, but ansible-test imports each plugin without it.
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    # Python draws authkey at random in the main process, and every worker inherits it. A key drawn by this module
    # would differ between workers wherever Ansible forks before it imports the collection.
    return AESGCM(hmac.digest(bytes(multiprocessing.current_process().authkey), b"slipway run state", "sha256"))


def encrypt(data: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + _cipher().encrypt(nonce, data, None)


def decrypt(data: bytes) -> bytes:
    return _cipher().decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], None)
