"""Gives a host back to kubeadm, with etcd's data as it is now."""

from __future__ import annotations

import contextlib
import json
import os
from dataclasses import replace

from .._base import files, journal, paths, systemd
from .._base.errors import SlipwayError
from .._base.host_lock import host_lock
from .._base.paths import Layout
from .._base.waiting import wait_for
from .._components import installed
from .._kube.api import Api, probe
from .._model import stored
from .._model.adoption import ADOPTING, COPIED, KUBELET_UNIT, SWITCHING, Progress
from . import kubeadm_files

LIMIT = 180
# etcd stalls while its API server holds connections.
_FIRST = ("kubelet", "kube-apiserver")


def go_back(layout: Layout, progress: Progress, limit: float) -> None:
    for name in dict.fromkeys((*_FIRST, *installed.names(layout))):
        installed.uninstall(layout, name)
    files.remove(layout.bootstrapped)
    if progress.etcd_directory:
        files.remove(layout.member)
        kubeadm_files.move_data(f"{layout.etcd}/member", f"{progress.etcd_directory}/member")
    if os.path.realpath(kubeadm_files.UNIT_FILE) == os.devnull:
        files.remove(kubeadm_files.UNIT_FILE)
    if paths.KUBELET_SERVING not in progress.paths:
        files.remove(paths.KUBELET_SERVING)
    kubeadm_files.put_back(progress.paths)
    systemd.enable([KUBELET_UNIT])
    systemd.reload()
    systemd.start([KUBELET_UNIT])
    stored.write(layout.adoption, Progress(COPIED))

    def problem() -> str:
        running = systemd.unit(KUBELET_UNIT).active
        return probe(f"{progress.api_url}/readyz", layout.node_ca) if running else f"{KUBELET_UNIT} is not running"

    wait_for("kubeadm's kubelet and the API", problem, limit, pause=1)
    files.remove(layout.node_ca)


def main() -> None:
    """For an operator who calls an adoption off."""
    layout = Layout((files.read_text(paths.POINTER) or "").strip())
    with host_lock():
        progress = stored.read(Progress, layout.adoption)
        if progress is None or progress.stage == COPIED:
            raise SlipwayError("Slipway has not taken this host over from kubeadm.")
        if not _is_unfinished(layout, progress):
            raise SlipwayError(
                "The adoption has finished, or no API server says that it has not. kubeadm's components may not be "
                "able to read the cluster's Secrets by now. See docs/guides/adoption.md."
            )
        stored.write(layout.adoption, replace(progress, stage=SWITCHING))
        go_back(layout, progress, LIMIT)
    journal.say("This host runs on kubeadm's files again.")


def _is_unfinished(layout: Layout, progress: Progress) -> bool:
    for server in files.read_whole_json(layout.known_servers, []):
        with contextlib.suppress(SlipwayError):
            record = Api(f"https://{server}", layout.node_ca, paths.KUBELET_CLIENT).get(paths.CLUSTER_RECORD) or {}
            return ADOPTING in json.loads(record.get("data", {}).get("settings", "{}"))
    return progress.stage == SWITCHING
