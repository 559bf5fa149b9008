"""The lab's certificate authority, and the certificate that it gives the gateway."""

from __future__ import annotations

from pathlib import Path

from .layout import GATEWAY, STATE
from .system import run, write

_DIRECTORY = STATE / "tls"
CA = _DIRECTORY / "ca.crt"
CERTIFICATE = _DIRECTORY / "gateway.crt"
KEY = _DIRECTORY / "gateway.key"

_CONFIG = f"""\
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[gateway]
basicConstraints = critical, CA:FALSE
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
subjectAltName = IP:{GATEWAY}
authorityKeyIdentifier = keyid
"""


def _certify(role: str, certificate: Path, *signer: str | Path) -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout"]
    profile = ["-config", str(_DIRECTORY / "openssl.cnf"), "-extensions", role, "-subj", f"/CN=Slipway lab {role}"]
    request = ["openssl", "req", "-x509", "-days", "3650", *profile]
    run(*request, *key, certificate.with_suffix(".key"), *signer, "-out", certificate)


def issue() -> None:
    if not CERTIFICATE.exists():
        write(_DIRECTORY / "openssl.cnf", _CONFIG)
        _certify("authority", CA)
        _certify("gateway", CERTIFICATE, "-CA", CA, "-CAkey", CA.with_suffix(".key"))
