"""Calls to the API through the floating address, as the holder of a kubeconfig."""

import base64
import contextlib
import http.client
import json
import ssl
import tempfile

import yaml
from cluster.harness import kube, lab

VIP = "192.0.2.100"
SERVERS = ("s1", "s2", "s3")


def identity_in(text):
    user = yaml.safe_load(text)["users"][0]["user"]
    return b"".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key")).decode()


def administrator():
    return identity_in(lab.KUBECONFIG.read_text())


def status(path, identity="", *, token="", ca="", body=None, seconds=10):
    """The HTTP status, with a certificate and its key or with a token."""
    context = kube.strict_context(ca or kube.credentials()[0])
    if identity:
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(identity)
            file.flush()
            context.load_cert_chain(file.name)
    headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {token}"} if token else {})}
    with contextlib.closing(http.client.HTTPSConnection(VIP, 6443, timeout=seconds, context=context)) as connection:
        try:
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            return connection.getresponse().status
        except ssl.SSLCertVerificationError:
            raise
        except ssl.SSLError:
            return 401


def holders(names=SERVERS):
    return [
        host for host, text in lab.each(lambda host: lab.ssh(host, "ip -4 address"), names).items() if f"{VIP}/" in text
    ]
