"""What we use of `cryptography`. Without the package the import succeeds, and the first use says what to install."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from .._base.errors import SlipwayError

__all__ = [
    "AESGCM",
    "HKDF",
    "ChaCha20Poly1305",
    "ExtendedKeyUsageOID",
    "InvalidSignature",
    "InvalidTag",
    "NameOID",
    "Scrypt",
    "X25519PrivateKey",
    "X25519PublicKey",
    "ec",
    "hashes",
    "padding",
    "rsa",
    "serialization",
    "x509",
]


class _Missing:
    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise SlipwayError(
            "This host's Python cannot import `cryptography`. Install python3-cryptography, or point "
            "ansible_python_interpreter at a Python that has it."
        )

    def __getattr__(self, name: str) -> Any:
        return self


try:
    from cryptography import x509
    from cryptography.exceptions import InvalidSignature, InvalidTag
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305
    from cryptography.hazmat.primitives.kdf.hkdf import HKDF
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
    from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
except ImportError:
    if not TYPE_CHECKING:
        x509 = hashes = serialization = ec = padding = rsa = ExtendedKeyUsageOID = NameOID = _Missing()
        X25519PrivateKey = X25519PublicKey = AESGCM = ChaCha20Poly1305 = HKDF = Scrypt = _Missing()
        # An `except` needs a class.
        InvalidSignature = InvalidTag = ImportError
