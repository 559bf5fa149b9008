"""Renewal on demand. Agents run part of this, so `cryptography` is imported only where a server needs it."""

from __future__ import annotations

import os
from typing import Any

from . import _admit, _converge, _files, _identity, _installed, _layout, _lifetime, _pem, _systemd
from ._access import admin_api, patiently
from ._errors import SlipwayError
from ._etcd import Etcd
from ._layout import Layout
from ._outcome import Outcome
from ._waiting import wait_for


def leaves(spec: dict[str, Any], check_mode: bool) -> Outcome:
    from . import _certificates

    layout = Layout(spec["access"]["data_dir"])
    if check_mode:
        return Outcome([f"issue the certificate {name}" for name in _certificates.recorded(layout)["leaves"]])
    with _certificates.lock():
        outcome = _certificates.converge(_certificates.recorded(layout), _lifetime.ON_DEMAND)

    def problem() -> str:
        if "datastore" not in spec["access"]:
            Etcd.of(spec["access"]).members()
        admin_api(spec["access"]).text("/readyz")
        return ""

    wait_for("etcd and the API server to accept the new certificates", problem, spec["timeout"])
    return outcome


def kubelet(spec: dict[str, Any], check_mode: bool) -> Outcome:
    """A kubelet renews only when it sees fit, or when it starts without a certificate. Its pods keep running."""
    layout = Layout(spec["data_dir"])
    component = _installed.manifest(layout, "kubelet")
    if component is None:
        raise SlipwayError("This host has no kubelet. Run site.yml.")
    links = (_layout.KUBELET_CLIENT, _layout.KUBELET_SERVING)
    previous = {link: os.readlink(link) for link in links if os.path.islink(link)}

    def problem() -> str:
        return next((f"{link} has not been issued" for link in links if not _pem.expiry(link)), "")

    try:
        _systemd.stop(component.unit)
        for link in links:
            _files.remove(link)
        if "token" in spec:
            _files.write(layout.join_token, spec["token"])
        else:
            from . import _certificates

            _identity.sign_own(layout, _certificates.recorded(layout)["kubelet"])
        _systemd.start([component.unit])
        wait_for("the kubelet's new certificates", problem, spec["timeout"])
        _converge.await_health(component, spec["timeout"])
    except (SlipwayError, OSError) as error:
        for link, target in previous.items():
            _files.link(link, target)
        _systemd.start([component.unit])
        raise SlipwayError(
            f"{error} The kubelet has its previous certificates again. See `journalctl -u {component.unit}`."
        ) from None
    return Outcome(["renew the kubelet's certificates", f"restart {component.unit}"])


def revoke(spec: dict[str, Any], check_mode: bool) -> Outcome:
    api = admin_api(spec["access"])
    patiently("the API", lambda: _admit.revoke(api, spec["token"]), spec["timeout"])
    return Outcome()
