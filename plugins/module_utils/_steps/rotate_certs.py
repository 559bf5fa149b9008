"""Renewal on demand. Agents run part of this, so `cryptography` is imported only where a server needs it."""

from __future__ import annotations

import os

from .._base import files, paths, systemd
from .._base.errors import SlipwayError, describe
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.waiting import wait_for
from .._cluster import admission, identity
from .._components import converge, installed, prerequisites
from .._components.guard import SMALL_FILES, guarded
from .._etcd.client import Etcd
from .._kube.access import admin_api, patiently
from .._model.key_steps import RenewKubeletCertificates, RenewServerCertificates, RevokeToken
from .._pki import lifetime, pem


def renew_server(spec: RenewServerCertificates, check_mode: bool) -> Outcome:
    from .._cluster import certificates

    layout = spec.access.layout
    if check_mode:
        return Outcome([f"issue the certificate {name}" for name in certificates.recorded(layout).leaves])
    with certificates.lock():
        outcome = certificates.converge(certificates.recorded(layout), lifetime.ON_DEMAND)

    def problem() -> str:
        if not spec.access.datastore:
            Etcd.of(spec.access).members()
        admin_api(spec.access).text("/readyz")
        return ""

    wait_for("etcd and the API server to accept the new certificates", problem, spec.timeout)
    return outcome


def renew_kubelet(spec: RenewKubeletCertificates, check_mode: bool) -> Outcome:
    """A kubelet renews only when it sees fit, or when it starts without a certificate. Its pods keep running."""
    layout = Layout(spec.data_dir)
    component = installed.manifest(layout, "kubelet")
    if component is None:
        raise SlipwayError("This host has no kubelet. Run site.yml.")
    links = (paths.KUBELET_CLIENT, paths.KUBELET_SERVING)
    previous = {link: os.readlink(link) for link in links if os.path.islink(link)}

    def problem() -> str:
        return next((f"{link} has not been issued" for link in links if not pem.expiry(link)), "")

    prerequisites.insist_on_files(layout, [installed.last_healthy(layout, "kubelet") or component])
    room = dict.fromkeys((os.path.dirname(links[0]), os.path.dirname(layout.join_token)), SMALL_FILES)
    with guarded([component.unit], room=room) as guard:
        try:
            guard.stop(component.unit)
            for link in links:
                files.remove(link)
            if spec.token:
                files.write(layout.join_token, spec.token)
            else:
                from .._cluster import certificates

                identity.sign_own(layout, certificates.recorded(layout).kubelet)
            systemd.start([component.unit])
            wait_for("the kubelet's new certificates", problem, spec.timeout)
            converge.await_health(component, spec.timeout)
        except Exception as error:
            for link, target in previous.items():
                files.link(link, target)
            systemd.start([component.unit])
            raise SlipwayError(
                f"{describe(error)} The kubelet has its previous certificates again. "
                f"See `journalctl -u {component.unit}`."
            ) from None
    return Outcome(["renew the kubelet's certificates", f"restart {component.unit}"])


def revoke(spec: RevokeToken, check_mode: bool) -> Outcome:
    api = admin_api(spec.access)
    patiently("the API", lambda: admission.revoke(api, spec.token), spec.timeout)
    return Outcome()
