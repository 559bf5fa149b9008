"""Puts back the rules of pods' hostPorts, which the portmap plugin writes only when a pod starts."""

from __future__ import annotations

import glob
import json
import os
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass

from .._base import files, process

# What containerd gave the plugins for each pod, and what they answered.
RESULTS = "/var/lib/cni/results"
LINKS = "/sys/class/net"
CHAIN = "CNI-HOSTPORT-DNAT"


@dataclass(frozen=True)
class Pod:
    sandbox: str
    interface: str
    namespace: str
    # The host's ends of its cables.
    links: tuple[str, ...]
    iptables: tuple[str, ...]
    # What portmap reads.
    request: str

    @property
    def runs(self) -> bool:
        """A result outlives a reboot, and its pod does not."""
        return bool(self.links) and all(os.path.exists(f"{LINKS}/{name}") for name in self.links)


def pods(directory: str) -> Iterator[Pod]:
    """Those that have a hostPort through portmap's iptables rules."""
    for path in sorted(glob.glob(f"{glob.escape(directory)}/*")):
        if b'"portMappings"' not in (files.read_bytes(path) or b""):
            continue
        cached = files.read_whole_json(path, {})
        mappings = (cached.get("capabilityArgs") or {}).get("portMappings") or []
        network = json.loads(b64decode(cached["config"])) if mappings else {}
        for plugin in network.get("plugins", ()):
            if plugin["type"] == "portmap" and plugin.get("backend", "iptables") == "iptables":
                result = cached["result"]
                request = {
                    **plugin,
                    **{key: network[key] for key in ("name", "cniVersion")},
                    "prevResult": result,
                    "runtimeConfig": {"portMappings": mappings},
                }
                interfaces = result.get("interfaces", ())
                programs = {"ip6tables" if ":" in entry["address"] else "iptables" for entry in result["ips"]}
                # A mapping for one address of the host has no rule in the other family.
                bound = {entry.get("hostIP") or entry.get("HostIP") or "" for entry in mappings}
                if "" not in bound:
                    programs &= {"ip6tables" if ":" in address else "iptables" for address in bound}
                yield Pod(
                    sandbox=cached["containerId"],
                    interface=cached["ifName"],
                    namespace=next((entry["sandbox"] for entry in interfaces if entry.get("sandbox")), ""),
                    links=tuple(entry["name"] for entry in interfaces if not entry.get("sandbox")),
                    iptables=tuple(sorted(programs)),
                    request=json.dumps(request),
                )


class HostPorts:
    def __init__(self, cni_bin: str) -> None:
        self._cni_bin = cni_bin
        self._restored: set[Pod] = set()

    def repair(self) -> list[str]:
        # A pod that was ending while its rules were put back would keep its port for good.
        for pod in [pod for pod in self._restored if not pod.runs]:
            self._portmap("DEL", pod)
            self._restored.remove(pod)
        running = [pod for pod in pods(RESULTS) if pod.runs]
        rules = {program: _linked_rules(program) for program in {name for pod in running for name in pod.iptables}}
        lost = [pod for pod in running if any(pod.sandbox not in rules[program] for program in pod.iptables)]
        for pod in lost:
            self._portmap("ADD", pod)
            self._restored.add(pod)
        return [f"restored the hostPorts of sandbox {pod.sandbox[:12]}" for pod in lost]

    def _portmap(self, command: str, pod: Pod) -> None:
        env = {
            "CNI_COMMAND": command,
            "CNI_CONTAINERID": pod.sandbox,
            "CNI_IFNAME": pod.interface,
            "CNI_NETNS": pod.namespace,
            "CNI_PATH": self._cni_bin,
        }
        process.run([f"{self._cni_bin}/portmap"], input=pod.request, env=env)


def _linked_rules(program: str) -> str:
    """portmap's rules, which name each sandbox. Empty if packets do not get to them."""
    iptables = [program, "-w", "10", "-t", "nat", "-S"]
    linked = CHAIN in process.run([*iptables, "PREROUTING"], check=False).stdout
    return process.run([*iptables, CHAIN], check=False).stdout if linked else ""
