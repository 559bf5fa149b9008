"""Runs the controllers of the packaged components on the one server that holds the Lease."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping
from typing import Any

from .._base import paths
from .._base.errors import describe
from .._base.journal import say
from .._kube.access import admin_api
from .._kube.follower import Follower
from .._model import packaged
from .._model.access import Access
from .._model.packaged import Packaged
from . import lease
from .controller import Controller, connection
from .local_storage import LocalStorage
from .metrics_api import MetricsApi
from .network_policy import NetworkPolicy, NetworkPolicyOff
from .servicelb import ServiceLb


def _settings(config_map: Mapping[str, Any]) -> Any:
    """None for a cluster that has never had a packaged component. Its servers then take no Lease."""
    settings = json.loads((config_map.get("data") or {}).get("settings", "{}"))
    return settings if packaged.KEY in settings else None


def _start(access: Access, settings: Mapping[str, Any], held: lease.Lease, stop: threading.Event) -> None:
    shared = (access, lambda: held.held, stop)
    # These two also run while their component is off, to withdraw what they had published.
    controllers: list[Controller] = [ServiceLb(*shared, settings), MetricsApi(*shared)]
    if Packaged.of(settings).is_on(packaged.LOCAL_STORAGE):
        controllers.append(LocalStorage(*shared, Packaged.of(settings).storage_path))
    enforced = Packaged.of(settings).is_on(packaged.NETWORK_POLICY)
    controllers.append(NetworkPolicy(*shared, settings) if enforced else NetworkPolicyOff(*shared))
    for controller in controllers:
        threading.Thread(target=controller.run, daemon=True).start()


def run(access: Access) -> None:
    wake, stop = threading.Event(), threading.Event()
    record = Follower(connection(access), paths.CLUSTER_WATCH, _settings, wake.set).start(threading.Event())
    held, running, said = lease.Lease(admin_api(access), access.node_name), None, ""
    while True:
        wake.clear()
        settings = (record.objects or {}).get(paths.CLUSTER_KEY)
        try:
            if settings:
                held.take_or_renew()
            said = ""
        except Exception as error:  # A thread that died would take this server out of every later election.
            if describe(error) != said:
                say(f"Lease {lease.NAME}: {(said := describe(error))}")
        wanted = settings if held.held else None
        if wanted != running:
            stop.set()
            stop, running = threading.Event(), wanted
            say(f"This server {'runs' if wanted else 'no longer runs'} the packaged components' controllers.")
            if wanted:
                _start(access, wanted, held, stop)
        wake.wait(lease.PAUSE)
