"""Seals data to a server's one-time key, so that the controller which carries it cannot read it."""

from __future__ import annotations

import base64
import os

from .._base.errors import SlipwayError
from .cryptography import AESGCM, HKDF, InvalidTag, X25519PrivateKey, X25519PublicKey, hashes, serialization

KEY_BYTES = 32
# Each message has a key of its own, so the nonce need not vary.
NONCE = bytes(12)


def new_secret() -> bytes:
    return os.urandom(KEY_BYTES)


def public_of(secret: bytes) -> bytes:
    key = X25519PrivateKey.from_private_bytes(secret).public_key()
    return key.public_bytes(serialization.Encoding.Raw, serialization.PublicFormat.Raw)


def seal(data: bytes, receiver: bytes) -> str:
    secret = new_secret()
    sender = public_of(secret)
    return base64.b64encode(sender + _cipher(secret, receiver, sender + receiver).encrypt(NONCE, data, None)).decode()


def unseal(sealed: str, secret: bytes) -> bytes:
    message = base64.b64decode(sealed)
    sender = message[:KEY_BYTES]
    try:
        return _cipher(secret, sender, sender + public_of(secret)).decrypt(NONCE, message[KEY_BYTES:], None)
    except InvalidTag:
        raise SlipwayError("The cluster's keys were not sealed to this server's key. Run again.") from None


def _cipher(secret: bytes, peer: bytes, context: bytes) -> AESGCM:
    shared = X25519PrivateKey.from_private_bytes(secret).exchange(X25519PublicKey.from_public_bytes(peer))
    return AESGCM(HKDF(hashes.SHA256(), KEY_BYTES, None, b"slipway keys" + context).derive(shared))
