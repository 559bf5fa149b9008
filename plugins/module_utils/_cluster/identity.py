"""Gives a node its identity: the CA, the servers, and a certificate or a token to request one."""

from __future__ import annotations

import base64
import os
import time

from .._base import files, paths
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import run
from .._base.waiting import wait_for
from .._components.guard import SMALL_FILES, Guard, guarded
from .._kube.access import patiently
from .._kube.api import Api
from .._model.key_steps import EstablishIdentity, Leaf

BALANCER, KUBELET = "slipway-balancer.service", "slipway-kubelet.service"
REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"


def establish(spec: EstablishIdentity, check_mode: bool) -> Outcome:
    layout = Layout(spec.data_dir)
    room = dict.fromkeys(map(os.path.dirname, (layout.node_ca, paths.KUBELET_CLIENT)), SMALL_FILES)
    units = dict.fromkeys([BALANCER, KUBELET, *(f"slipway-{name}.service" for name in spec.restart)])
    with guarded(list(units), room=room) as guard:
        return _establish(layout, spec, guard)


def _establish(layout: Layout, spec: EstablishIdentity, guard: Guard) -> Outcome:
    outcome = Outcome()
    files.make_directory(os.path.dirname(layout.node_ca), 0o700)
    known = files.read_whole_json(layout.known_servers, [])
    if not set(known) & set(spec.servers):
        # A balancer that has only lost its list still has the right servers.
        if known:
            guard.stop(BALANCER)
        files.write_json(layout.known_servers, spec.servers)
        outcome.change("record the servers")
    for name in spec.restart:
        guard.stop(f"slipway-{name}.service")
        outcome.change(f"restart slipway-{name}.service")
    if spec.renew:
        # A running kubelet picks up neither a new token nor a certificate that it did not fetch itself.
        guard.stop(KUBELET)
        files.remove(paths.KUBELET_CLIENT)
    if files.write(layout.node_ca, spec.ca, 0o644):
        outcome.change("trust the cluster's CA")
    if spec.renew and spec.leaf:
        sign_own(layout, spec.leaf)
        outcome.change("sign the kubelet's first certificate")
    elif spec.renew:
        files.write(layout.join_token, spec.token)
        outcome.change("give the kubelet a join token")
    if spec.reissue:
        # The kubelet goes on with those that it has read, until the rolling restart comes to it.
        files.remove(paths.KUBELET_SERVING)
        if not spec.renew and spec.leaf:
            sign_own(layout, spec.leaf)
        elif not spec.renew:
            _request_own(layout, spec)
        outcome.change("replace the kubelet's certificates")
    return outcome


def sign_own(layout: Layout, leaf: Leaf, *, serving: bool = False) -> None:
    # Agents have no `cryptography`.
    from .._pki import x509
    from . import certificates

    key, current = x509.new_key(), paths.KUBELET_SERVING if serving else paths.KUBELET_CLIENT
    _install(certificates.sign(layout, x509.public_key(key), leaf) + key, current)


def _request_own(layout: Layout, spec: EstablishIdentity) -> None:
    """As a kubelet does when its certificate gets old. It cannot be told to do so now."""
    key = run(["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout"]).stdout
    subject = f"/O=system:nodes/CN=system:node:{spec.node}"
    request = run(["openssl", "req", "-new", "-key", "/dev/stdin", "-subj", subject], input=key).stdout
    wanted = {
        "request": base64.b64encode(request.encode()).decode(),
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        "usages": ["digital signature", "client auth"],
    }
    api = Api(spec.api_url, layout.node_ca, paths.KUBELET_CLIENT)
    made = patiently(
        "the API", lambda: api.create(REQUESTS, {"metadata": {"generateName": "csr-"}, "spec": wanted}), spec.timeout
    )

    def issued() -> str:
        return str((api.get(f"{REQUESTS}/{made['metadata']['name']}") or {}).get("status", {}).get("certificate", ""))

    wait_for("the kubelet's next certificate", lambda: "" if issued() else "it has not been signed", spec.timeout)
    _install(base64.b64decode(issued()).decode() + key, paths.KUBELET_CLIENT)


def _install(certificate_and_key: str, current: str) -> None:
    # The kubelet's own naming, which it keeps up when it rotates the certificate.
    path = current.replace("current", time.strftime("%Y-%m-%d-%H-%M-%S", time.gmtime()))
    files.write(path, certificate_and_key)
    files.link(current, path)
