"""A client that keeps writing while the cluster is worked on."""

import json
import secrets
from itertools import pairwise
from pathlib import Path

from . import lab
from .kube import Kube, credentials
from .waiting import until

DIRECTORY = "/srv/writer"


class Writer:
    def __init__(self, host, address="", port=6443):
        """It calls the host's balancer, unless it is given an address."""
        self.host, self._target = host, address and f"{address} {port}"
        self._series = f"w{secrets.token_hex(4)}"

    def renew(self):
        ca, certificate, key = credentials()
        lab.write(self.host, f"{DIRECTORY}/ca.crt", ca)
        lab.write(self.host, f"{DIRECTORY}/admin.pem", certificate + key, "600")

    def start(self):
        self.stop()
        self.renew()
        lab.write(self.host, f"{DIRECTORY}/write.py", Path(__file__).with_name("write_numbers.py").read_text())
        unit = f"systemd-run --collect --unit=writer --working-directory={DIRECTORY}"
        lab.ssh(self.host, f"{unit} python3 write.py {self._series} {self._target}")
        until("the first write", lambda: any(not entry["problem"] for entry in self._record()))

    def stop(self):
        lab.command("ssh", self.host, f"systemctl stop writer; rm -rf {DIRECTORY}", check=False)

    def _record(self):
        return [json.loads(line) for line in lab.read(self.host, f"{DIRECTORY}/record").split("\n")[:-1]]

    def assert_nothing_lost(self):
        """Writes succeed now, and every server has each one that was ever acknowledged."""
        earlier = len(self._record())
        until("another write", lambda: any(not entry["problem"] for entry in self._record()[earlier:]))
        acknowledged = {entry["number"] for entry in self._record() if not entry["problem"]}
        for server in lab.hosts("server"):
            if "kube-apiserver" in lab.running(server):
                listed = Kube(server).core.list_namespaced_config_map(
                    "default", label_selector=f"series={self._series}"
                )
                assert not acknowledged - {int(item.data["number"]) for item in listed.items}, f"lost on {server}"

    def pauses(self):
        """In seconds, each time of more than two without an acknowledged write."""
        times = [entry["time"] for entry in self._record() if not entry["problem"]]
        return [round(later - earlier, 1) for earlier, later in pairwise(times) if later - earlier > 2]

    def assert_undisturbed(self):
        """Also, no request failed after one reconnect."""
        self.assert_nothing_lost()
        assert [entry for entry in self._record() if entry["problem"]] == []
