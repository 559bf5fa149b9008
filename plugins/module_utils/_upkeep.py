"""The service on every server that renews its certificates and decides the kubelets' requests."""

from __future__ import annotations

import threading
import time

from . import _approval, _certificates, _files, _identity, _layout, _lifetime, _pem, _systemd
from ._access import admin_api
from ._journal import say
from ._layout import Layout

PAUSE = 10
KUBELET = "slipway-kubelet.service"


def main(settings_path: str) -> None:
    access = _files.read_json(settings_path)
    # A thread of its own, since renewal must go on while the API hangs.
    threading.Thread(target=_keep_renewing, args=(Layout(access["data_dir"]),), daemon=True).start()
    _approval.serve(admin_api(access))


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
    with _certificates.lock():
        spec = _certificates.recorded(layout)
        due = unfinished or _certificates.any_due(layout, spec, _lifetime.BY_SERVICE)
        changes = _certificates.converge(spec, _lifetime.BY_SERVICE).changes if due else []
    # The kubelet renews its own certificate, but needs a valid one to ask with. A clock that was ahead leaves none.
    end = _pem.expiry(_layout.KUBELET_CLIENT)
    if end and not _pem.start(_layout.KUBELET_CLIENT) <= time.time() <= end:
        _identity.sign_own(layout, spec["kubelet"])
        if _systemd.unit(KUBELET).active:
            _systemd.start([KUBELET])
        changes.append("replace the kubelet's expired certificate")
    return changes
