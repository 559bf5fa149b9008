"""Reads `slipway_ca`, and the kind of rotation that `slipway_rotate` names."""

from __future__ import annotations

import functools
import re
import time
from typing import Any

from ....module_utils._model.key_state import KINDS, SiteCa
from ....module_utils._pki import pem
from ....module_utils._pki.cryptography import ec, rsa, serialization, x509
from .. import layers, scalars
from ..report import Invalid, nearest, shown

VARIABLE = "slipway_ca"
LEAST_RSA_BITS = 2048
CURVES = ("secp256r1", "secp384r1", "secp521r1")
_KEY = re.compile(r"-----BEGIN ([A-Z ]*PRIVATE KEY)-----(.*?)-----END", re.DOTALL)


def kind(value: Any) -> str:
    name = scalars.text(value)
    if name not in KINDS:
        meant = nearest(name.lower(), KINDS)
        remedy = f"Did you mean {meant}?" if meant else "Name one at a time."
        raise Invalid(f"{shown(name)} is not one of {', '.join(KINDS)}.", remedy)
    return name


def read(value: Any) -> SiteCa:
    fields = layers.fields(layers.joined(value, VARIABLE), dict.fromkeys(("certificate", "key"), scalars.string))
    if len(fields) < 2:
        raise Invalid("It needs both `certificate` and `key`.", "Give each as PEM text.")
    found = _checked(fields["certificate"], fields["key"])
    for place, text in enumerate(scalars.certificates(found.chain)):
        if (end := pem.expiry_of(text.encode())) < time.time():
            what, day = f"Certificate {place + 1}", time.strftime("%Y-%m-%d", time.gmtime(end))
            raise Invalid(f"{what} expired on {day}.", "Give one that is valid.")
        if pem.start_of(text.encode()) > time.time():
            raise Invalid(f"Certificate {place + 1} is not valid yet.", "Check the controller's clock.")
    return found


def _private_key(text: str) -> Any:
    found = _KEY.search(text)
    if found and "ENCRYPTED" in found[0]:
        raise Invalid("The key has a passphrase.", "Give it without one, and keep the variable in Ansible Vault.")
    try:
        if found:
            lines = (f"-----BEGIN {found[1]}-----", *found[2].split(), f"-----END {found[1]}-----")
            return serialization.load_pem_private_key("\n".join(lines).encode(), None)
    except (ValueError, TypeError):
        pass
    raise Invalid(
        "`key` is not a private key in PEM form.", "Give the text, as with \"{{ lookup('file', 'ca.key') }}\"."
    )


def _public_half(holder: Any) -> bytes:
    form = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    return bytes(holder.public_key().public_bytes(*form))


@functools.lru_cache(maxsize=4)
def _checked(certificates: str, key_text: str) -> SiteCa:
    """Each host may have the variable, and an RSA key is slow to load."""
    key, chain = _private_key(key_text), scalars.certificates(certificates)
    strong = isinstance(key, rsa.RSAPrivateKey) and key.key_size >= LEAST_RSA_BITS
    if not (strong or (isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in CURVES)):
        raise Invalid("The key is of a kind that Kubernetes does not take.", "Use ECDSA, or RSA of 2048 bits or more.")
    loaded = {text: x509.load_pem_x509_certificate(text.encode()) for text in chain}
    own = next((text for text in loaded if _public_half(loaded[text]) == _public_half(key)), "")
    if not own:
        raise Invalid("The key is not that of the certificate.", "Give the key that belongs to it.")
    extensions = {type(each.value): each.value for each in loaded[own].extensions}
    constraints, usage = extensions.get(x509.BasicConstraints), extensions.get(x509.KeyUsage)
    if not (constraints and constraints.ca) or (usage and not usage.key_cert_sign):
        raise Invalid("The certificate is not that of a CA.", "Have it issued with CA:TRUE and keyCertSign.")
    if not pem.key_id(own.encode()):
        raise Invalid("The certificate has no key identifier.", "Have it issued with subjectKeyIdentifier.")
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return SiteCa("".join(dict.fromkeys((own, *chain))), key.private_bytes(*form).decode(), pem.key_id(own.encode()))
