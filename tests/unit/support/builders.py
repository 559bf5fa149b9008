"""Surveys, hosts and requests for tests of plans. Import it as `from unit.support import builders`.

A host whose name starts with `s` is a server. `s2` has the address 192.0.2.12, and `a2` has 192.0.2.102.
Surveys are passed around as a mapping by host name, in inventory order. An empty survey is a host that is unreachable.
"""

import copy
import json
from dataclasses import asdict

from ansible_collections.slipway.k8s.plugins.module_utils._base.stamps import digest
from ansible_collections.slipway.k8s.plugins.module_utils._components.rollback import versions_of
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import Component, State, modes_of
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_settings import KUBELET_EXPECTS
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.faults import describe
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import resolve
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components import certificates, provision, stages
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import site
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state import survey_request
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.model import Host, Request
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.situation import assess
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.steps import executor as executor_steps
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.steps import node as node_steps

NOW = 1_800_000_000.0
YEAR = 365 * 24 * 3600
CA = "c" * 64
MISSING = {"kind": "missing", "text": None, "error": None, "entries": {}}
UNLISTED = {"kind": "missing", "entries": {}}


def role(name):
    return "server" if name.startswith("s") else "agent"


def address(name):
    return f"192.0.2.{int(name[1:]) + (10 if role(name) == 'server' else 100)}"


def interface(name, ip):
    return {"address": ip, "prefix": 24, "interface": name, "global": True}


def file(text):
    return {**MISSING, "kind": "file", "text": text}


def fitness(free=20_000, **changes):
    paths = {"programs": "/opt/slipway", "data": "/var/lib/slipway"}
    return {
        "bits": 64,
        "memory": 3900,
        "disks": {use: {"path": path, "device": 1, "free": free, "size": 30_000} for use, path in paths.items()},
        "kernel": "6.12.0-amd64",
        "missing_modules": [],
        "memory_cgroup": True,
        "boot_line": "",
        "booted_with_fix": False,
        **changes,
    }


def fresh(name, **changes):
    return {
        "hostname": name,
        "machine_id": digest(name)[:32],
        "boot_id": f"boot-of-{name}",
        "architecture": "x86_64",
        "glibc": "2.36",
        "fitness": fitness(),
        "python": "/usr/bin/python3",
        "cgroup_v2": True,
        "can_raise_limits": True,
        "apparmor": False,
        "selinux": "disabled",
        "package_manager": "apt-get",
        "haproxy": "/usr/sbin/haproxy",
        "kernel": dict(KUBELET_EXPECTS),
        "firewall": "",
        "other_containerd": False,
        "rivals": [],
        "addresses": [{**interface("lo", "127.0.0.1"), "global": False}, interface("eth0", address(name))],
        "default_interface": "eth0",
        "listeners": {},
        "resolvers": {"/etc/resolv.conf": ["192.0.2.1"], "/run/systemd/resolve/resolv.conf": []},
        "logins": [{"home": "/root", "uid": 0, "gid": 0}, {"home": "/home/login", "uid": 1000, "gid": 1000}],
        "record": {},
        "files": {},
        "listings": {},
        "groups": {},
        "time": NOW,
        "clock": [-0.5, 0.5],
        **changes,
    }


def fresh_hosts(*names):
    return {name: fresh(name) for name in names}


def host(name, survey, variables=None, *, selected=True, host_role=None, connection_address=""):
    """Paths that the options name, and that the survey does not have, are found missing."""
    host_role = host_role or role(name)
    survey = dict(survey)
    while True:
        settings = resolve(name, host_role, variables or {}, {}, survey.get("files", {}))
        found = Host(name, host_role, settings, survey, selected, connection_address or name)
        wanted = survey_request.wanted(found)
        if not survey or survey_request.covered(wanted, survey):
            return found
        survey["files"] = {**dict.fromkeys(wanted["read"], MISSING), **survey["files"]}
        survey["listings"] = {**dict.fromkeys(wanted["list"], UNLISTED), **survey["listings"]}
        survey["groups"] = {**dict.fromkeys(wanted["groups"]), **survey["groups"]}


def request_of(hosts, inventory=(), entropy="entropy"):
    return Request(tuple(hosts), frozenset(inventory or (each.name for each in hosts)), entropy, "tool", NOW)


def request(surveys, variables=None, *, host_variables=None, limit=None, entropy="entropy"):
    """As in a run, servers outside the limit are read and agents outside it are not."""
    hosts = [
        host(
            name,
            survey,
            {**(variables or {}), **(host_variables or {}).get(name, {})},
            selected=limit is None or name in limit,
        )
        for name, survey in surveys.items()
        if limit is None or name in limit or role(name) == "server"
    ]
    return request_of(hosts, surveys, entropy)


def plan(surveys, variables=None, **keywords):
    return site.plan(request(surveys, variables, **keywords))


def cluster(*names, variables=None, **keywords):
    """The surveys of a healthy cluster that one run has built on fresh hosts."""
    return converged(request(fresh_hosts(*names), variables, **keywords))


def converged(asked):
    """The surveys after the plan of this request has been carried out in full. All hosts must be read and selected."""
    faults = site.plan(asked).faults
    assert not faults, faults
    situation = assess(asked, [])
    view = {
        "settings": situation.cluster,
        "servers": situation.known_servers,
        "nodes": {node.name: _node_entry(node, situation) for node in situation.nodes},
    }
    members = [
        {
            "id": digest(node.name)[:16],
            "name": node.name,
            "peer_url": node.peer_url,
            "client_url": node.client_url,
            "learner": False,
        }
        for node in situation.servers
    ]
    surveys = {node.host.name: _joined(node, situation) for node in situation.nodes}
    for node in situation.servers:
        survey = surveys[node.host.name]
        survey["stamps"]["certificates"] = digest(certificates.spec(node, situation))
        bootstrap = situation.membership.bootstrap or node.host.survey.get("founding")
        survey.update(ca=CA, bootstrap=bootstrap, bootstrapped=True, wal=True, members=members, cluster=view)
        survey["expiry"] = {"ca.crt": NOW + 10 * YEAR, "kube-apiserver.crt": NOW + YEAR}
    return json.loads(json.dumps(surveys))


def _node_entry(node, situation):
    return {
        "ready": True,
        "why": "kubelet is posting ready status",
        "version": f"v{node.versions['kubernetes']}",
        "boot_id": node.host.survey["boot_id"],
        "address": node.ip,
        "control_plane": node.host.is_server,
        "cordoned": False,
        "pin": node_steps.wanted_node(node, situation)["pin"],
    }


def _joined(node, situation):
    stamps = {"provision": digest(provision.spec(node, situation))}
    if images := provision.images_spec(node):
        stamps["images"] = digest(images)
    if (pulled := executor_steps.pull_spec(node, situation, stages.of(node, situation)))["images"]:
        stamps["pull"] = digest(pulled)
    return {
        **node.host.survey,
        "record": provision.record(node, situation),
        "stamps": stamps,
        "components": {each.name: asdict(running(each)) for each in stages.of(node, situation).in_order},
        "node_ca": CA,
        "identity_expiry": NOW + YEAR,
        "known_servers": sorted(set(situation.known_servers.values())),
        "ca": "",
        "founding": None,
        "formed": False,
        "wal": False,
    }


def running(component):
    live = "" if component.disabled else component.digest
    found = (digest(component.manifest()), component.digest, modes_of(component.files))
    flags = {"active": bool(live), "enabled": True, "healthy": bool(live)}
    return State(*found, running=live, last_healthy=live, versions=versions_of(component) if live else {}, **flags)


def stopped(survey):
    """The same host with none of its components running, so that neither etcd nor the API tells anything."""
    survey = {key: value for key, value in copy.deepcopy(survey).items() if key not in ("members", "cluster")}
    for state in survey["components"].values():
        state.update(running="", active=False, healthy=False)
    return survey


def half_bootstrapped(survey, *, keys=True, wal=False, bootstrapped=False):
    """An initial member of `cluster` as it was when its bootstrap was cut off."""
    early = {"stamps": {}, "components": {}, "node_ca": "", "identity_expiry": 0, "known_servers": []}
    own = {"wal": wal, "formed": bootstrapped} if keys else {"ca": "", "founding": None, "wal": False, "formed": False}
    return {**stopped(survey), **early, **own}


def components_of(plan, name):
    """The components that a plan would install on a host, as the steps carry them."""
    found = (each for step in plan.steps.get(name, {}).values() for each in step.spec.get("components", ()))
    return {each["name"]: Component.load(each) for each in found}


def text_of(plan, name, component):
    """All of a component's files, on one line."""
    return " ".join(word for each in components_of(plan, name)[component].files for word in each.content.split())


def report(plan):
    return "\n".join(describe(plan.faults))
