"""Keys and certificates, as PEM text. On hosts only servers import this, since it needs `cryptography`."""

from __future__ import annotations

import datetime
import ipaddress
import time
from collections.abc import Sequence
from typing import Any

from . import pem as pem_text
from .cryptography import ExtendedKeyUsageOID, InvalidSignature, NameOID, ec, hashes, padding, rsa, serialization, x509
from .lifetime import YEAR

AUTHORITY_LIFETIME = 10 * YEAR
# Clocks of new hosts are often a little behind.
BACKDATED = datetime.timedelta(hours=1)
_USAGES = {"server": ExtendedKeyUsageOID.SERVER_AUTH, "client": ExtendedKeyUsageOID.CLIENT_AUTH}


def new_key() -> str:
    return (
        ec.generate_private_key(ec.SECP256R1())
        .private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        .decode()
    )


def public_key(key: str) -> str:
    """Raises ValueError if the text is no key."""
    return _public_text(_private(key).public_key())


def authority(name: str, key: str) -> str:
    private = _private(key)
    subject = _name(name, ())
    own_id = x509.SubjectKeyIdentifier.from_public_key(private.public_key()).digest
    builder = _builder(subject, subject, private.public_key(), own_id, AUTHORITY_LIFETIME, is_ca=True)
    return _certificate_text(builder.sign(private, hashes.SHA256()))


def self_signed(ca: str, key: str) -> str:
    """The same CA as a root that can have no CA below it.

    What it signs is valid under both. Trusting this one trusts no other CA under the site's root, and works in programs
    that take only a root.
    """
    private, subject = _private(key), x509.load_pem_x509_certificate(ca.encode()).subject
    own_id, left = bytes.fromhex(pem_text.key_id(ca.encode())), pem_text.expiry_of(ca.encode()) - int(time.time())
    builder = _builder(subject, subject, private.public_key(), own_id, left, is_ca=True, path_length=0)
    return _certificate_text(builder.sign(private, hashes.SHA256()))


def issue(
    ca: str,
    ca_key: str,
    public: str,
    name: str,
    groups: Sequence[str] = (),
    usages: Sequence[str] = ("client",),
    hosts: Sequence[str] = (),
    lifetime: int = YEAR,
) -> str:
    signer, issuer = _private(ca_key), x509.load_pem_x509_certificate(ca.encode())
    key = serialization.load_pem_public_key(public.encode())
    issuer_id = bytes.fromhex(pem_text.key_id(ca.encode()))
    issuer_id = issuer_id or x509.SubjectKeyIdentifier.from_public_key(signer.public_key()).digest
    builder = _builder(_name(name, groups), issuer.subject, key, issuer_id, lifetime, is_ca=False)
    builder = builder.add_extension(x509.ExtendedKeyUsage([_USAGES[usage] for usage in usages]), critical=False)
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName([_host(host) for host in hosts]), critical=False)
    return _certificate_text(builder.sign(signer, hashes.SHA256()))


def describe(pem: str, *, request: bool = False) -> dict[str, Any]:
    """The claims of a certificate or of a signing request. Raises ValueError if the text is neither."""
    item: Any = (x509.load_pem_x509_csr if request else x509.load_pem_x509_certificate)(pem.encode())
    try:
        names = list(item.extensions.get_extension_for_class(x509.SubjectAlternativeName).value)
    except x509.ExtensionNotFound:
        names = []
    return {
        "name": "\n".join(part.value for part in item.subject.get_attributes_for_oid(NameOID.COMMON_NAME)),
        "groups": sorted(part.value for part in item.subject.get_attributes_for_oid(NameOID.ORGANIZATION_NAME)),
        "hosts": sorted(
            str(name.value) if isinstance(name, (x509.DNSName, x509.IPAddress)) else repr(name) for name in names
        ),
        "public": _public_text(item.public_key()),
    }


def signed_by(pem: str, ca: str) -> bool:
    certificate = x509.load_pem_x509_certificate(pem.encode())
    try:
        key: Any = x509.load_pem_x509_certificate(ca.encode()).public_key()
    except ValueError:
        return False
    digest: Any = certificate.signature_hash_algorithm
    method = (padding.PKCS1v15(), digest) if isinstance(key, rsa.RSAPublicKey) else (ec.ECDSA(digest),)
    try:
        key.verify(certificate.signature, certificate.tbs_certificate_bytes, *method)
    except InvalidSignature:
        return False
    return True


def _builder(
    subject: x509.Name,
    issuer: x509.Name,
    key: Any,
    issuer_id: bytes,
    lifetime: int,
    *,
    is_ca: bool,
    path_length: int | None = None,
) -> x509.CertificateBuilder:
    """Strict verifiers, Python 3.13 among them, insist on the key identifiers and the key usage."""
    now = datetime.datetime.now(datetime.timezone.utc)
    usage = x509.KeyUsage(True, False, False, False, False, is_ca, is_ca, False, False)
    own_id = x509.SubjectKeyIdentifier(issuer_id) if is_ca else x509.SubjectKeyIdentifier.from_public_key(key)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - BACKDATED)
        .not_valid_after(now + datetime.timedelta(seconds=lifetime))
        .add_extension(x509.BasicConstraints(ca=is_ca, path_length=path_length), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(own_id, critical=False)
        .add_extension(x509.AuthorityKeyIdentifier(issuer_id, None, None), critical=False)
    )


def _name(common: str, groups: Sequence[str]) -> x509.Name:
    parts = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group) for group in groups]
    return x509.Name([*parts, x509.NameAttribute(NameOID.COMMON_NAME, common)])


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _private(key: str) -> Any:
    return serialization.load_pem_private_key(key.encode(), None)


def _public_text(key: Any) -> str:
    return key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode()


def _certificate_text(certificate: x509.Certificate) -> str:
    return certificate.public_bytes(serialization.Encoding.PEM).decode()
