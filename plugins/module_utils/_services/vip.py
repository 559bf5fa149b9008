"""slipway-vip: runs keepalived, and tells it whether this server's API is fit to hold the floating address."""

from __future__ import annotations

import ipaddress
import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.journal import say
from .._base.process import which
from .._controllers.controller import connection
from .._kube.api import Api, ApiError
from .._kube.follower import Follower
from .._model.access import VIP_KEY, VipSettings
from .._model.serialization import load

DIRECTORY = f"{paths.RUN}/keepalived"
CONFIG, FAULT = f"{DIRECTORY}/keepalived.conf", f"{DIRECTORY}/fault"
PAUSE = 0.5
WITHOUT_ETCD = "/readyz?exclude=etcd&exclude=etcd-readiness"
# A busy server may be slow to answer, and while etcd elects a leader no server is ready. Neither moves the address.
SLOW_SECONDS, ELECTION_SECONDS = 5, 20
CONFIGURATION = """\
global_defs {{
    instance slipway
    vrrp_version 3
    vrrp_garp_master_refresh 10
}}
track_file api {{
    file {fault}
    weight 0
}}
vrrp_instance api {{
    state BACKUP
    nopreempt
    priority 250
    advert_int 0.8
    interface {interface}
    virtual_router_id {router_id}
{unicast}    virtual_ipaddress {{
        {address}/32
    }}
    track_file {{
        api
    }}
}}
"""


def configuration(settings: VipSettings, peers: Sequence[str]) -> str:
    """The servers call each other directly, so another cluster on the network never hears them."""
    others = "".join(f"        {ipaddress.IPv4Address(peer)}\n" for peer in peers if peer != settings.source)
    unicast = f"    unicast_src_ip {settings.source}\n    unicast_peer {{\n{others}    }}\n" if others else ""
    return CONFIGURATION.format(fault=FAULT, unicast=unicast, **vars(settings))


class Readiness:
    """Asks one page of the API again and again. It counts as failing once it has for `patience` seconds."""

    def __init__(self, settings: VipSettings, path: str, patience: float, *, refusal_counts: bool) -> None:
        self._api = Api(settings.access.api_url, settings.access.layout.key("ca.crt"), timeout=3)
        self._path, self._patience, self._refusal_counts = path, patience, refusal_counts
        self._good_until, self._reason = 0.0, "it has not answered yet"

    def ask(self) -> None:
        try:
            self._api.text(self._path)
            self._good_until = time.monotonic() + self._patience
        except ApiError as error:
            self._reason = str(error)
            if self._refusal_counts and not self._reason.endswith("timed out"):
                self._good_until = 0

    def run(self) -> None:
        while True:
            self.ask()
            time.sleep(PAUSE)

    @property
    def problem(self) -> str:
        return "" if time.monotonic() < self._good_until else self._reason


def _peers(config_map: Mapping[str, Any]) -> Any:
    return json.loads((config_map.get("data") or {}).get("settings", "{}")).get(VIP_KEY, {}).get("peers")


def main(settings_path: str) -> None:
    settings, program, stop = load(VipSettings, files.read_json(settings_path)), which("keepalived"), threading.Event()
    if not program:
        raise SlipwayError("keepalived is not installed. site.yml installs it.")
    signal.signal(signal.SIGTERM, lambda *__: stop.set())
    # An API server that is stopping fails the first check for 5 s before it closes its connections.
    checks = [
        Readiness(settings, WITHOUT_ETCD, SLOW_SECONDS, refusal_counts=True),
        Readiness(settings, "/readyz", ELECTION_SECONDS, refusal_counts=False),
    ]
    for check in checks:
        threading.Thread(target=check.run, daemon=True).start()
    record = Follower(connection(settings.access), paths.CLUSTER_WATCH, _peers, lambda: None).start(stop)
    keepalived: subprocess.Popen[bytes] | None = None
    try:
        while not stop.wait(PAUSE / 5):
            problem = next(filter(None, (check.problem for check in checks)), "")
            if files.write(FAULT, "1\n" if problem else "0\n"):
                say(f"This server cannot hold {settings.address}: {problem}" if problem else "The API is ready.")
            peers = (record.objects or {}).get(paths.CLUSTER_KEY)
            if peers and files.write(CONFIG, configuration(settings, peers)) and keepalived:
                keepalived.send_signal(signal.SIGHUP)
            if peers and not keepalived:
                keepalived = subprocess.Popen(
                    [program, "--vrrp", "--dont-fork", "--log-console", "--no-syslog", f"--use-file={CONFIG}"]
                )
            if keepalived and keepalived.poll() is not None:
                raise SlipwayError(f"keepalived has ended, with status {keepalived.returncode}.")
            status = {"ready": bool(keepalived) and not problem, "problem": problem, "pid": os.getpid()}
            files.write_json(paths.VIP_STATUS, status, 0o644)
    finally:
        if keepalived:
            # It then hands the address over at once.
            keepalived.terminate()
            keepalived.wait()
