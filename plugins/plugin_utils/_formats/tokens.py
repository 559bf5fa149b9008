"""Join tokens: their two spellings, their strength, and the Kubernetes bootstrap token that stands for one."""

from __future__ import annotations

import hashlib
import re
import string
from dataclasses import dataclass, field
from functools import lru_cache

from ...module_utils._base.errors import SlipwayError

MIN_LENGTH = 16

_SAMPLE_WORDS = re.compile(
    "change|replace|this|please|your|some|super|duper|very|long|random|secret|secure|shared|sample|example"
    "|cluster|agent|server|k3s|token|password|goes|here|with|me|my"
)
_ALPHABET = string.ascii_lowercase + string.digits
# Agents and servers derive the same token without talking to each other, so these may never change.
_SALT = b"slipway.k8s bootstrap token v1"
_COST = 2**15


@dataclass(frozen=True)
class Token:
    secret: str = field(repr=False)
    ca_hash: str = ""


def parse(text: str) -> Token:
    """Reads a plain secret, or K10<SHA-256 of the CA>::[user:]secret."""
    text = text.strip()
    if not text.startswith("K10") or "::" not in text:
        return Token(text)
    ca_hash, __, credentials = text[3:].partition("::")
    if not re.fullmatch(r"([0-9a-fA-F]{64})?", ca_hash):
        raise SlipwayError("The CA hash between K10 and :: is not 64 hexadecimal digits. Copy the whole token again.")
    secret = credentials.split(":", 1)[-1]
    if not secret:
        raise SlipwayError("The token has no secret after its CA hash. Copy the whole token again.")
    return Token(secret, ca_hash.lower())


def is_weak(text: str) -> bool:
    """Whether the secret is short, or a placeholder such as those in sample inventories."""
    try:
        secret = parse(text).secret
    except SlipwayError:
        return True
    if len(secret) < MIN_LENGTH:
        return True
    rest, words = _SAMPLE_WORDS.subn("", re.sub(r"[\W_]", "", secret.lower()))
    return words > 0 and "1234567890".startswith(rest)


@lru_cache(maxsize=16)
def bootstrap_token(secret: str) -> tuple[str, str]:
    """The ID and secret under which the API server knows `secret`.

    Anyone can fetch a signature made with the result and test guesses against it, so each guess is made expensive.
    """
    password = secret.encode("utf-8", "surrogatepass")
    key = hashlib.scrypt(password, salt=_SALT, n=_COST, r=8, p=1, maxmem=2048 * _COST, dklen=32)
    number = int.from_bytes(key, "big")
    text = "".join(_ALPHABET[number // len(_ALPHABET) ** place % len(_ALPHABET)] for place in range(22))
    return text[:6], text[6:]
