"""Removes the packet rules of kube-proxy, the kubelet and the portmap plugin, and no others."""

from __future__ import annotations

import os
import re

from .._base.process import run, which

_OURS = re.compile(
    r"KUBE-(SERVICES|EXTERNAL-SERVICES|NODEPORTS|NODE-PORT|POSTROUTING|FORWARD|FIREWALL|MARK-MASQ|MARK-DROP"
    r"|PROXY-FIREWALL|PROXY-CANARY|KUBELET-CANARY|IPTABLES-HINT|LOAD-BALANCER|SOURCE-RANGES-FIREWALL"
    r"|(IPVS|SVC|SVL|SEP|EXT|FW)-\S+)|CNI-(HOSTPORT|DN)-\S+"
)
NFT_TABLES = ("kube-proxy", "cni_hostport")
IPVS_DEVICE = "/sys/class/net/kube-ipvs0"


def undoing(saved: str) -> str:
    """From the output of iptables-save, input for `iptables-restore --noflush`. Empty if nothing is ours."""
    script: list[str] = []
    chains: set[str] = set()
    jumps: list[str] = []
    table = ""
    for line in saved.splitlines():
        words = line.split()
        if line.startswith("*"):
            table, chains, jumps = line, set(), []
        elif line.startswith(":") and _OURS.fullmatch(words[0][1:]):
            chains.add(words[0][1:])
        elif line.startswith("-A ") and words[1] not in chains and words[-2] in ("-j", "-g") and words[-1] in chains:
            jumps.append(f"-D{line[2:]}")
        elif line == "COMMIT" and chains:
            script += [table, *(f":{name} - [0:0]" for name in sorted(chains)), *jumps]
            script += [*(f"-X {name}" for name in sorted(chains)), "COMMIT"]
    return "".join(f"{line}\n" for line in script)


def remove(kube_proxy: str) -> None:
    # Its own cleanup empties the whole IPVS table, so it runs only where kube-proxy had taken that over.
    if os.path.exists(IPVS_DEVICE) and os.path.exists(kube_proxy):
        run([kube_proxy, "--cleanup"], check=False)
    for family in ("iptables", "ip6tables"):
        script = undoing(run([f"{family}-save"], check=False).stdout) if which(f"{family}-save") else ""
        if script:
            run([f"{family}-restore", "-w", "10", "--noflush"], input=script)
    for table in NFT_TABLES if which("nft") else ():
        for family in ("ip", "ip6"):
            run(["nft", "delete", "table", family, table], check=False)
