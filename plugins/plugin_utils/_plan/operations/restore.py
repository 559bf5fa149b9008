"""The plan of restore.yml. It is made twice: to check the snapshot, and then with what the snapshot says."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....module_utils._base import paths
from ..._formats import releases
from ..._formats.faults import Fault, name_hosts
from ..components import provision, snapshots
from ..state import cluster as cluster_settings
from ..state.membership import Membership
from ..state.model import Host, Plan, Request, Step
from ..state.node import Node, identify
from ..state.situation import Situation
from . import restore_source, site
from .restore_source import SURVIVOR, VARIABLE

# Their minor version decides how the data is stored.
STORING = {"kubernetes": "slipway_version", "etcd": "slipway_versions"}
_VERSION = re.compile(r"\d{1,4}\.\d{1,4}\.\d{1,4}(-[\w.]{1,40})?", re.ASCII)
_LIVE = ("cluster", "members", "silent", "restore", "snapshot", "unreadable_record")


def plan(request: Request) -> Plan:
    first = next((host for host in request.hosts if "snapshot" in host.survey), None)
    if first is None:
        return restore_source.plan(request)
    result, snapshot = Plan(), dict(first.survey["snapshot"])
    if snapshot["source"]["kind"] == SURVIVOR:
        __, taken = snapshots.as_running(first, first.record["cluster"])
        snapshot.update(cluster=taken, ca=first.survey["ca"], checksum="")
    if "ca" not in snapshot:
        result.warnings.append(
            f"In check mode, {first.name} cannot install what opens the snapshot, so it was not checked. A real run "
            "checks it, stops every server, sets their data aside, restores it and goes on as site.yml."
        )
        return result
    cluster = _settings([host for host in request.hosts if host.is_server], snapshot["cluster"], result.faults)
    if result.faults:
        return result
    situation = _afterwards(request, first.name, snapshot["ca"], cluster)
    # Whatever site.yml would refuse afterwards is refused now, while nothing has stopped.
    following = site.plan(situation.request)
    result.faults += following.faults
    if not result.faults:
        _borrow(result, following, first)
        _add_steps(result, request, situation, snapshot)
    return result


def _settings(servers: Sequence[Host], taken: Mapping[str, Any], faults: list[Fault]) -> dict[str, Any]:
    """The inventory's settings, which must agree with the fixed ones that the snapshot was taken under."""
    blanks = [replace(host, survey={**host.survey, "record": {}}) for host in servers]
    own = cluster_settings.settle(blanks, {}, faults)
    versions = taken.get("versions")
    if not (isinstance(versions, dict) and all(_VERSION.fullmatch(str(versions.get(name))) for name in STORING)):
        faults.append(Fault(servers[0].name, VARIABLE, "Its snapshot.json names no versions.", "Choose another."))
        return own
    for key in (*cluster_settings.FIXED, "network"):
        if taken.get(key, own[key]) != own[key] and (key != "network" or not faults):
            option, shown = "flannel-conf" if key == "network" else key, cluster_settings.shown
            problem = f"{option} is {shown(taken[key])} in the snapshot, and cannot become {shown(own[key])}."
            faults += [host.fault(option, problem, "Set it as the snapshot has it.") for host in servers]
    running: dict[str, str] = next((host.record["versions"] for host in servers if host.settled and host.record), {})
    wanted = cluster_settings.wanted_versions(servers[0])
    chosen = {**own["versions"], **running}
    for name, variable in STORING.items():
        candidates = (wanted.get(name), running.get(name), versions[name])
        minor = releases.numbers(versions[name])[:2]
        chosen[name] = next(each for each in candidates if each and releases.numbers(each)[:2] == minor)
        if wanted.get(name, chosen[name]) != chosen[name]:
            problem = f"The snapshot was taken under {name} {versions[name]}, and cannot start under {wanted[name]}."
            faults += [host.fault(variable, problem, "Restore with that version, then upgrade.") for host in servers]
    return {**own, "versions": chosen}


def _afterwards(request: Request, first: str, ca: str, cluster: Mapping[str, Any]) -> Situation:
    """The hosts as site.yml will find them."""
    hosts = [_cleared(host, ca, cluster) if host.survey else host for host in request.hosts]
    read = [host for host in hosts if host.survey]
    nodes = tuple(identify(host, cluster_settings.versions_of(host, cluster), [], cluster) for host in read)
    restored = next(node for node in nodes if node.host.name == first)
    joiners = tuple(node for node in nodes if node.host.is_server and node is not restored)
    situation = Situation(request, cluster, nodes, (), Membership(members=(restored,), joiners=joiners), {}, False)
    record = restored.host.record if restored.host.settled else provision.record(restored, situation)
    blank = {"node_ca": "", "identity_expiry": 0, "components": {}}
    survey = {**blank, **restored.host.survey, "record": record, "ca": ca, "wal": True, "formed": True}
    hosts = [replace(host, survey=survey) if host.name == first else host for host in hosts]
    return replace(situation, request=replace(request, hosts=tuple(hosts)))


def _cleared(host: Host, ca: str, cluster: Mapping[str, Any]) -> Host:
    survey = {key: value for key, value in host.survey.items() if key not in _LIVE}
    survey.update(ca="", wal=False, formed=False, founding=None, member_id="", known_servers=[], stamps={}, expiry={})
    if survey.get("node_ca") != ca:
        survey.update(node_ca="", identity_expiry=0)
    if host.record:
        versions = dict(host.record["versions"])
        for name in STORING:
            if host.is_server or releases.numbers(versions[name]) > releases.numbers(cluster["versions"][name]):
                versions[name] = cluster["versions"][name]
        survey["record"] = {**host.record, "versions": versions, **({"cluster": cluster} if host.is_server else {})}
        survey["components"] = {name: state for name, state in survey["components"].items() if name == "containerd"}
    return replace(host, survey=survey)


def _borrow(result: Plan, following: Plan, first: Host) -> None:
    """site.yml's own checks, and its way to get etcd's programs onto the first server."""
    for host, steps in following.steps.items():
        result.steps[host] = {name: step for name, step in steps.items() if host == first.name or step.blames}
    own = result.steps[first.name]
    if first.settled and first.record:
        # Until its data has moved, the server stays on record as what it is.
        own["provision"] = replace(own["provision"], spec={**own["provision"].spec, "record": first.record})
    if "kubeconfig" in following.cluster_steps:
        result.cluster_steps["kubeconfig"] = following.cluster_steps["kubeconfig"]


def _add_steps(result: Plan, request: Request, situation: Situation, snapshot: Mapping[str, Any]) -> None:
    before = {host.name: host for host in request.hosts}
    records = {host.name: host.record for host in situation.request.hosts}
    first, strangers = situation.servers[0], []
    for node in situation.nodes:
        host = before[node.host.name]
        if not (host.record or node is first):
            continue
        stranger = host.survey.get("node_ca", "") not in ("", snapshot["ca"])
        strangers += [host.name] * (stranger or host.ca not in ("", snapshot["ca"]))
        group = "restore" if host.is_server else "restore_agents"
        ports = [paths.ETCD_PEER_PORT, situation.cluster["https-listen-port"]] if host.is_server else []
        base = {"data_dir": host.record.get("data_dir", node.layout.data), "timeout": node.timeout}
        fence = {**base, "action": "fence", "address": node.ip, "ports": ports}
        clear = {
            **base,
            "action": "clear",
            "host": host.name,
            "first": node is first,
            "stranger": stranger,
            "record": records[host.name],
            # For site.yml, the list on the restored server is also the size of etcd.
            "servers": sorted(
                {situation.known_servers[first.name]} if node is first else set(situation.known_servers.values())
            ),
        }
        would = "set etcd's data and the keys aside" if host.survey.get("ca") else "record the servers"
        result.add(host.name, group, "fence", Step("_restore", fence, would="stop all but containerd and the pods"))
        result.add(host.name, group, "clear", Step("_restore", clear, would=would))
    _add_first(result, situation, first, before[first.host.name], snapshot)
    if strangers:
        result.warnings.append(f"The snapshot is of another cluster than the one on {name_hosts(strangers)}.")


def _add_first(result: Plan, situation: Situation, node: Node, host: Host, snapshot: Mapping[str, Any]) -> None:
    source, data = snapshot["source"], {"data_dir": node.layout.data}
    prepare = {
        **restore_source.opening(host),
        "action": "prepare",
        "access": situation.access(node),
        "source": source,
        "checksum": snapshot["checksum"],
        "token": situation.request.entropy,
    }
    steps, inputs = {}, {}
    if source["kind"] == SURVIVOR:
        rescue = snapshots.settings(host, *snapshots.as_running(host, host.record["cluster"]), SURVIVOR)
        rescue.update(action="rescue", timeout=node.timeout)
        steps["rescue"] = Step("_restore", rescue, would="save this server's data as a snapshot")
        inputs["source"] = (host.name, "rescue", "source")
        steps["prepare_rescued"] = Step("_restore", prepare, would="unpack that snapshot", inputs=inputs)
    else:
        steps["prepare"] = Step("_restore", prepare, would=f"unpack {source['name']}")
    begin = {**data, "action": "begin", "asked": host.settings.variables.snapshot, "source": source}
    steps["begin"] = Step("_restore", begin, inputs=inputs)
    would = f"restore {source['name']}, and go on as site.yml"
    steps["install"] = Step("_restore", {**data, "action": "install"}, would=would)
    result.steps[host.name].update(steps)
