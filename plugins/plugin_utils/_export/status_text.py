"""The status report as plain tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils._kube.access import FULL
from ...module_utils._model import quotas
from .._options.datastore import YOUR_JOB

ANSWERS = {True: "yes", False: "no", None: "unknown"}
ALARMS = {
    "NOSPACE": FULL,
    "CORRUPT": "etcd's members hold different data (the alarm CORRUPT), and it refuses requests. Restore a snapshot.",
}
VOLUMES = {
    "missing": "The claim {claim} has lost its directory, {path} on {node}, so its pod cannot start. Mount its disk or "
    "restore the directory from a backup. To start again with no data, delete the claim and its pod.",
    "node gone": "The claim {claim} has its data in {path} on {node}, which is not a node now. Join that host again. "
    "To start again with no data, delete the claim, its pod and the volume {name}.",
    "left over": "{path} on {node} was made for the claim {claim}, and no volume names it now. It is never removed for "
    "you. docs/guides/storage.md shows how to use it again.",
}
ROTATION = (
    "A rotation of {kind} is at the stage `{stage}`. To finish it, run the playbook rotate with slipway_rotate={kind}."
)
VOTES = {True: "learner", False: "voter", None: "unknown"}


def table(heading: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    cells = [[str(cell) or "-" for cell in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in cells] if rows else []


def render(status: Mapping[str, Any]) -> str:
    mixed, floating = _mixed_versions(status), status["floating_address"]
    facts = {
        "Cluster": status["cluster"],
        "ID": status["cluster_id"],
        "Version": status["version"] + " on record, but versions are mixed" * bool(mixed),
        "Endpoint": status["endpoint"],
        "Floating": floating and f"{floating['address']}, held by {', '.join(floating['holders']) or 'no server'}",
        "CA hash": status["ca_hash"] and f"{status['ca_hash']} (for tokens: K10<hash>::<secret>)",
    }
    nodes = [
        [
            node["name"],
            node["host"],
            node["role"],
            ANSWERS[node["ready"]] + ", cordoned" * node["cordoned"],
            node["version"],
            node["address"],
        ]
        for node in status["nodes"]
    ]
    members = [
        [each["name"], VOTES[each["learner"]], ANSWERS[each["healthy"]], ANSWERS[each["leader"]], each["peer_url"]]
        for each in status["etcd_members"]
    ]
    external = [[each["host"], each["endpoint"], ANSWERS[not each["problem"]]] for each in status["outside_etcd"]]
    ends = [[each["host"], each["name"], each["expires"], each["days_left"]] for each in status["certificates"]]
    saved = [
        [each["host"], "failing" if each["failure"] else ANSWERS[each["scheduled"]], each["taken"], each["path"]]
        for each in status["snapshots"]
    ]
    packaged = [[each["name"], each["state"], each["detail"].partition("\n")[0]] for each in status["packaged"]]
    users = [
        [each["name"], each["role"], ", ".join(each["namespaces"]) or "all", each["until"] or "no kubeconfig"]
        for each in status["users"]
    ]
    blocks = [
        [f"{name + ':':<10}{value}" for name, value in facts.items() if value],
        table(["NODE", "HOST", "ROLE", "READY", "VERSION", "ADDRESS"], nodes),
        mixed,
        table(["ETCD MEMBER", "KIND", "HEALTHY", "LEADER", "PEER URL"], members),
        table(["ETCD MEMBER", "SIZE", "IN USE", "QUOTA", "ALARMS"], _sizes(status)),
        table(["HOST", "EXTERNAL ETCD", "USABLE"], external),
        table(["HOST", "FIRST CERTIFICATE TO END", "EXPIRES", "DAYS LEFT"], ends),
        table(["HOST", "SCHEDULED", "LAST SNAPSHOT", "PATH"], saved),
        table(["PACKAGED", "STATE", "WHY"], packaged),
        table(["USER", "ROLE", "NAMESPACES", "UNTIL"], users),
        _remarks(status),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _sizes(status: Mapping[str, Any]) -> list[list[str]]:
    return [
        [
            each["name"],
            quotas.amount(each["size"]),
            quotas.amount(each["size_in_use"]),
            quotas.amount(each["quota"]) if each["quota"] else "none",
            ", ".join(each["alarms"]),
        ]
        for each in status["etcd_members"]
        if each["size"]
    ]


def warnings(status: Mapping[str, Any], hosts: Mapping[str, Mapping[str, Any]] | None = None) -> list[str]:
    """All that needs attention. `hosts` has what each host's own step has found."""
    volumes = [VOLUMES[each["state"]].format(**each) for each in status["volumes"] if each["state"] in VOLUMES]
    rotation = [ROTATION.format(**status["rotation"])] if status["rotation"] else []
    found = [*_unit_warnings(status, hosts or {}), *_member_warnings(status), *_etcd_warnings(status)]
    return [*found, *_snapshot_warnings(status), *_floating_warnings(status), *volumes, *rotation]


def _unit_warnings(status: Mapping[str, Any], hosts: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    for node in status["nodes"]:
        own = hosts.get(node["host"], {})
        for name in node["unhealthy"]:
            found = own.get("components", {}).get(name, {"unit": f"slipway-{name}", "state": "", "log": ""})
            why = f" ({found['state']})" if found["state"] else ""
            log = f" The end of its log:\n{found['log']}" if found["log"] else ""
            yield f"{node['host']}: {found['unit']} is not healthy{why}. Run site.yml, which starts or repairs it.{log}"
        # With other units down, it only repeats that it cannot reach them.
        if own.get("sync") and not node["unhealthy"] and node["ready"]:
            yield f"{node['host']}: slipway-sync says: {own['sync']}"


def _member_warnings(status: Mapping[str, Any]) -> Iterator[str]:
    for each in status["etcd_members"]:
        if each["healthy"] is False and not each["alarms"]:
            yield (
                f"{each['name']}: Its etcd member is not healthy. Run site.yml, and check TCP 2379 and 2380 between "
                "the servers. If the server is gone, run remove_node."
            )
    yield from dict.fromkeys(f"{each['host']}: {each['problem']}" for each in status["outside_etcd"] if each["problem"])


def _snapshot_warnings(status: Mapping[str, Any]) -> Iterator[str]:
    remedy = "Cure the cause, and run `systemctl start slipway-snapshot` there."
    for each in status["snapshots"]:
        if each["failure"]:
            yield f"{each['host']}: The last scheduled snapshot failed. {remedy} It said: {each['failure']}"
        elif each["late"] and each["scheduled"]:
            yield f"{each['host']}: Its snapshot is late, as the last is {each['taken'] or 'missing'}. {remedy}"


def _floating_warnings(status: Mapping[str, Any]) -> Iterator[str]:
    floating = status["floating_address"]
    if floating and len(floating["holders"]) > 1:
        yield f"{', '.join(floating['holders'])}: Each holds {floating['address']}. Let VRRP through between them."
    elif floating and not (floating["holders"] or status["unreachable"]):
        yield f"No server holds {floating['address']}. See `journalctl -u slipway-vip` on the servers."


def _etcd_warnings(status: Mapping[str, Any]) -> list[str]:
    members = [each for each in status["etcd_members"] if each["size"]]
    if alarms := sorted({alarm for each in members for alarm in each["alarms"]}):
        return [ALARMS.get(alarm, f"etcd has raised the alarm {alarm}.") for alarm in alarms]
    return [
        f"etcd on {each['name']} has filled {each['size'] / each['quota']:.0%} of its quota. When full, it refuses "
        "writes. Delete objects, or raise quota-backend-bytes in etcd-arg and run site.yml."
        for each in members
        if each["quota"] and each["size"] >= quotas.NEARLY_FULL * each["quota"]
    ]


def _mixed_versions(status: Mapping[str, Any]) -> list[str]:
    """What each host runs, if that is not the same everywhere, or not what the cluster has on record."""
    hosts = status["versions"]
    names = list(dict.fromkeys(name for found in hosts.values() for name in found))
    seen = {name: {found[name] for found in hosts.values() if name in found} for name in names}
    if all(len(found | {status["version"]} if name.startswith("kube") else found) == 1 for name, found in seen.items()):
        return []
    rows = [[host, *(found.get(name, "") for name in names)] for host, found in hosts.items()]
    return table(["HOST", *(name.removeprefix("kube-").upper() for name in names)], rows)


def _remarks(status: Mapping[str, Any]) -> list[str]:
    nodes = status["nodes"]
    remarks = [YOUR_JOB] * bool(status["outside_etcd"])
    if status["unsupported"]:
        remarks.append(f"Upgrade soon: {'; '.join(status['unsupported'])}.")
    if not nodes:
        remarks.append("No host that could be read has joined a cluster. site.yml builds one.")
    if any(node["ready"] is None for node in nodes):
        remarks.append("No API server answered. The nodes are shown as their disks record them.")
    if any(member["learner"] is None for member in status["etcd_members"]):
        remarks.append("etcd did not answer, and may have no quorum. Shown are the servers that have its data.")
    if status["unreachable"]:
        remarks.append(f"Could not be read: {', '.join(status['unreachable'])}")
    if unlisted := [node["name"] for node in nodes if not node["host"]]:
        remarks.append(f"Not in the inventory: {', '.join(unlisted)}")
    return remarks
