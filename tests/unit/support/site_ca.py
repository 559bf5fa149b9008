"""A site's own root, with CAs below it."""

import datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa


class Certificate:
    def __init__(self, name, issuer=None, *, is_ca=True, group="", with_rsa=False, days=800):
        self.private = rsa.generate_private_key(65537, 2048) if with_rsa else ec.generate_private_key(ec.SECP384R1())
        parts = [(x509.NameOID.ORGANIZATION_NAME, group or "Example"), (x509.NameOID.COMMON_NAME, name)]
        self.name = x509.Name([x509.NameAttribute(*part) for part in parts])
        # Not the usual hash of the key, which nothing may rely on.
        self.key_id = x509.SubjectKeyIdentifier(x509.random_serial_number().to_bytes(20, "big"))
        signer, now = issuer or self, datetime.datetime.now(datetime.timezone.utc)
        built = (
            x509.CertificateBuilder(signer.name, self.name, self.private.public_key(), x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(days=30))
            .not_valid_after(now + datetime.timedelta(days=days))
            .add_extension(x509.BasicConstraints(is_ca, None), True)
            .add_extension(x509.KeyUsage(True, False, False, False, False, is_ca, is_ca, False, False), True)
            .add_extension(self.key_id, False)
            .add_extension(x509.AuthorityKeyIdentifier(signer.key_id.digest, None, None), False)
            .sign(signer.private, hashes.SHA384())
        )
        self.text = built.public_bytes(serialization.Encoding.PEM).decode()
        self.chain = self.text + (issuer.chain if issuer else "")
        form = serialization.PrivateFormat.TraditionalOpenSSL
        self.key = self.private.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()

    @property
    def variable(self):
        return {"certificate": self.chain, "key": self.key}
