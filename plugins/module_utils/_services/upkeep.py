"""The service on every server: certificates, the kubelets' requests, defragmentation and the packaged controllers."""

from __future__ import annotations

import threading
import time

from .._base import files, paths, systemd
from .._base.journal import say
from .._base.paths import Layout
from .._cluster import certificates, identity
from .._controllers import manager
from .._kube.access import admin_api
from .._model.access import Access
from .._model.serialization import load
from .._pki import lifetime, pem
from . import approval, defragmentation

PAUSE = 10
KUBELET = "slipway-kubelet.service"


def main(settings_path: str) -> None:
    access = load(Access, files.read_json(settings_path))
    # A thread of its own, since renewal must go on while the API hangs.
    threading.Thread(target=_keep_renewing, args=(access.layout,), daemon=True).start()
    if not access.datastore:
        threading.Thread(target=defragmentation.keep_defragmenting, args=(access,), daemon=True).start()
    threading.Thread(target=manager.run, args=(access,), daemon=True).start()
    approval.serve(admin_api(access))


def _keep_renewing(layout: Layout) -> None:
    said, unfinished = "", True
    while True:
        try:
            for change in renew(layout, unfinished=unfinished):
                say(f"Renewal: {change}")
            said, unfinished = "", False
        except Exception as error:  # A thread that died would leave the service running, and the certificates to end.
            if str(error) != said:
                say(f"Cannot renew the certificates: {error}")
            said, unfinished = str(error), True
        time.sleep(PAUSE)


def renew(layout: Layout, *, unfinished: bool = False) -> list[str]:
    """One round, from the disk alone. `unfinished`: the last may have stopped between certificates and kubeconfigs."""
    with certificates.lock():
        spec = certificates.recorded(layout)
        due = unfinished or certificates.any_due(layout, spec, lifetime.BY_SERVICE)
        changes = certificates.converge(spec, lifetime.BY_SERVICE).changes if due else []
    # The kubelet renews its own certificate, but needs a valid one to ask with. A clock that was ahead leaves none.
    end = pem.expiry(paths.KUBELET_CLIENT)
    if end and not pem.start(paths.KUBELET_CLIENT) <= time.time() <= end:
        identity.sign_own(layout, spec.kubelet)
        if systemd.unit(KUBELET).active:
            systemd.start([KUBELET])
        changes.append("replace the kubelet's expired certificate")
    return changes
