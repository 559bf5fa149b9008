"""Surveys, hosts and requests for tests of plans. Import it as `from unit.support import builders`.

A host whose name starts with `s` is a server. `s2` has the address 192.0.2.12, and `a2` has 192.0.2.102.
Surveys are passed around as a mapping by host name, in inventory order. `Survey()` is a host that is unreachable.
"""

from dataclasses import replace

from ansible_collections.slipway.k8s.plugins.module_utils._base.stamps import digest
from ansible_collections.slipway.k8s.plugins.module_utils._components.rollback import versions_of
from ansible_collections.slipway.k8s.plugins.module_utils._model.cluster import ClusterView, Member, NodeSummary
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import State, modes_of
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump, load
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Address, Disk, Login, Resources, Survey
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.faults import describe
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import resolve
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components import certificates, provision, stages
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import site
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state import survey_request
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.model import Host, Request
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.situation import assess
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.steps import executor as executor_steps

NOW = 1_800_000_000.0
YEAR = 365 * 24 * 3600
CA = "c" * 64
MISSING = {"kind": "missing", "text": None, "error": None, "entries": {}}
UNLISTED = {"kind": "missing", "entries": {}}


def role(name):
    return "server" if name.startswith("s") else "agent"


def address(name):
    return f"192.0.2.{int(name[1:]) + (10 if role(name) == 'server' else 100)}"


def interface(name, ip, **changes):
    return replace(Address(ip, 24, name), **changes)


def file(text):
    return {**MISSING, "kind": "file", "text": text}


def resources(free=20_000, **changes):
    paths = {"programs": "/opt/slipway", "data": "/var/lib/slipway"}
    disks = {use: Disk(path, device=1, free=free, size=30_000) for use, path in paths.items()}
    return replace(Resources(bits=64, memory=3900, disks=disks, kernel="6.12.0-amd64", memory_cgroup=True), **changes)


def fresh(name, **changes):
    survey = Survey(
        hostname=name,
        machine_id=digest(name)[:32],
        boot_id=f"boot-of-{name}",
        architecture="x86_64",
        glibc="2.36",
        resources=resources(),
        python="/usr/bin/python3",
        cgroup_v2=True,
        can_raise_limits=True,
        selinux="disabled",
        package_manager="apt-get",
        haproxy="/usr/sbin/haproxy",
        addresses=[interface("lo", "127.0.0.1", is_global=False), interface("eth0", address(name))],
        default_interface="eth0",
        resolvers={"/etc/resolv.conf": ["192.0.2.1"], "/run/systemd/resolve/resolv.conf": []},
        logins=[Login("/root", 0, 0), Login("/home/login", 1000, 1000)],
        time=NOW,
        clock=[-0.5, 0.5],
    )
    return replace(survey, **changes)


def changed(surveys, *names, **changes):
    """The surveys with these fields replaced on the named hosts, or on all if none is named."""
    return {**surveys, **{name: replace(surveys[name], **changes) for name in names or surveys}}


def with_state(survey, component, **changes):
    """The survey with these fields of one component's state replaced."""
    state = replace(survey.components[component], **changes)
    return replace(survey, components={**survey.components, component: state})


def fresh_hosts(*names):
    return {name: fresh(name) for name in names}


def host(name, survey, variables=None, *, selected=True, host_role=None, connection_address=""):
    """Paths that the options name, and that the survey does not have, are found missing."""
    host_role = host_role or role(name)
    while True:
        settings = resolve(name, host_role, variables or {}, {}, survey.files)
        found = Host(name, host_role, settings, survey, selected, connection_address or name)
        wanted = survey_request.wanted(found)
        if not survey or survey_request.covered(wanted, survey):
            return found
        survey = replace(
            survey,
            files={**dict.fromkeys(wanted.read, MISSING), **survey.files},
            listings={**dict.fromkeys(wanted.listed, UNLISTED), **survey.listings},
            groups={**dict.fromkeys(wanted.groups), **survey.groups},
        )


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
    nodes = {node.name: _node_summary(node) for node in situation.nodes}
    view = ClusterView(answered=True, settings=situation.cluster, servers=situation.known_servers, nodes=nodes)
    members = [
        Member(digest(node.name)[:16], node.name, node.peer_url, node.client_url, learner=False)
        for node in situation.servers
    ]
    surveys = {node.host.name: _joined(node, situation) for node in situation.nodes}
    for node in situation.servers:
        survey = surveys[node.host.name]
        surveys[node.host.name] = replace(
            survey,
            stamps={**survey.stamps, **_stamp(certificates.spec(node, situation))},
            ca=CA,
            bootstrap=situation.membership.bootstrap or node.host.survey.bootstrap,
            bootstrapped=True,
            wal=True,
            members=members,
            cluster=view,
            expiry={"ca.crt": NOW + 10 * YEAR, "kube-apiserver.crt": NOW + YEAR},
        )
    # A real survey arrives as JSON, so it has no tuples and shares nothing with another.
    return {name: load(Survey, dump(survey)) for name, survey in surveys.items()}


def _node_summary(node):
    return NodeSummary(
        ready=True,
        why="kubelet is posting ready status",
        version=f"v{node.versions['kubernetes']}",
        boot_id=node.host.survey.boot_id,
        address=node.ip,
        control_plane=node.host.is_server,
        host=node.host.name,
    )


def _stamp(spec):
    return {spec.stamp: digest(spec.stamped())}


def _joined(node, situation):
    stamps = _stamp(provision.spec(node, situation))
    if images := provision.images_spec(node):
        stamps.update(_stamp(images))
    if (pulled := executor_steps.pull_spec(node, situation, stages.of(node, situation))).images:
        stamps.update(_stamp(pulled))
    return replace(
        node.host.survey,
        record=provision.record(node, situation),
        stamps=stamps,
        components={each.name: running(each) for each in stages.of(node, situation).in_order},
        node_ca=CA,
        identity_expiry=NOW + YEAR,
        known_servers=sorted(set(situation.known_servers.values())),
        ca="",
        bootstrap=None,
        bootstrapped=False,
        wal=False,
    )


def running(component):
    live = "" if component.disabled else component.digest
    found = (digest(component.manifest()), component.digest, modes_of(component.files))
    flags = {"active": bool(live), "enabled": True, "healthy": bool(live)}
    return State(*found, running=live, last_healthy=live, versions=versions_of(component) if live else {}, **flags)


def stopped(survey):
    """The same host with none of its components running, so that neither etcd nor the API tells anything."""
    states = {name: replace(each, running="", active=False, healthy=False) for name, each in survey.components.items()}
    return replace(survey, components=states, members=[], cluster=ClusterView())


def half_bootstrapped(survey, *, keys=True, wal=False, bootstrapped=False):
    """An initial member of `cluster` as it was when its bootstrap was cut off."""
    early = replace(stopped(survey), stamps={}, components={}, node_ca="", identity_expiry=0, known_servers=[])
    if keys:
        return replace(early, wal=wal, bootstrapped=bootstrapped)
    return replace(early, ca="", bootstrap=None, wal=False, bootstrapped=False)


def components_of(plan, name):
    """The components that a plan would install on a host, as the steps carry them."""
    found = (each for step in plan.steps.get(name, {}).values() for each in getattr(step.spec, "components", ()))
    return {each.name: each for each in found}


def text_of(plan, name, component):
    """All of a component's files, on one line."""
    return " ".join(word for each in components_of(plan, name)[component].files for word in each.content.split())


def report(plan):
    return "\n".join(describe(plan.faults))
