"""Gives a node what it needs to become itself: the CA, the servers, and a certificate or a token to ask for one."""

from __future__ import annotations

import os
import time
from typing import Any

from . import _files, _layout, _systemd
from ._layout import Layout
from ._outcome import Outcome


def establish(spec: dict[str, Any], check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec["data_dir"]), Outcome()
    _files.make_directory(os.path.dirname(layout.node_ca), 0o700)
    if not set(_files.read_json(layout.known_servers, [])) & set(spec["servers"]):
        _systemd.stop("slipway-balancer.service")
        _files.write_json(layout.known_servers, spec["servers"])
        outcome.change("record the servers")
    if spec["renew"]:
        # The kubelet reads neither a new token nor a certificate that it did not fetch itself while it runs.
        _systemd.stop("slipway-kubelet.service")
        _files.remove(_layout.KUBELET_CLIENT)
    if _files.write(layout.node_ca, spec["ca"], 0o644):
        outcome.change("trust the cluster's CA")
    if spec["renew"] and spec["leaf"]:
        sign_own(layout, spec["leaf"])
        outcome.change("sign the kubelet's first certificate")
    elif spec["renew"]:
        _files.write(layout.join_token, spec["token"])
        outcome.change("give the kubelet a join token")
    return outcome


def sign_own(layout: Layout, leaf: dict[str, Any]) -> None:
    # Agents have no `cryptography`.
    from . import _certificates, _x509

    key = _x509.new_key()
    # The kubelet's own naming, which it keeps up when it rotates the certificate.
    path = _layout.KUBELET_CLIENT.replace("current", time.strftime("%Y-%m-%d-%H-%M-%S", time.gmtime()))
    _files.write(path, _certificates.sign(layout, _x509.public_key(key), leaf) + key)
    _files.link(_layout.KUBELET_CLIENT, path)
