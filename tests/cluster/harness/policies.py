"""Nine pods in three namespaces, and which connections between them get through."""

import contextlib
import itertools
import json
import shlex
from pathlib import Path

from unit.support import policies
from unit.support.policies import LABELS, NAMESPACES, PODS, PORTS

from . import application as app
from . import lab
from .addons import get, kubectl, listed
from .waiting import until
from .workload import IMAGE

SCRIPT = "/run/in_pods.py"
MAPS = "slipway-network-policy"


def pod(key, node, script="exec sleep 86400", labels=None, **container):
    namespace, name = key.split("/")
    item = policies.pod(key if name in LABELS else f"{namespace}/c")
    item["metadata"].update(name=name, **({} if name in LABELS else {"labels": labels or {}}))
    item["spec"].update(nodeName=node, terminationGracePeriodSeconds=0, automountServiceAccountToken=False)
    item["spec"]["containers"][0].update(
        image=IMAGE, imagePullPolicy="IfNotPresent", command=["sh", "-c", script], **container
    )
    return item


def addresses_of(key, seconds=90):
    namespace, name = key.split("/")
    return until(
        f"the address of {key}",
        lambda: [each["ip"] for each in get(namespace, "pod", name)["status"]["podIPs"]],
        seconds,
    )


def versions():
    """For each node, the version of its rules and the one that it has loaded."""
    maps = {item["metadata"]["name"]: item.get("data", {}) for item in listed(MAPS, "configmaps")}
    nodes = [name.removeprefix("rules.") for name in maps if name.startswith("rules.")]
    return {
        node: (
            maps[f"rules.{node}"].get("version", ""),
            json.loads(maps[f"report.{node}"].get("report", "{}")).get("applied", ""),
        )
        for node in nodes
    }


class Pods:
    def __init__(self, nodes, protocols, seconds):
        self.protocols, self.seconds = protocols, seconds
        self.nodes = dict(zip(PODS, itertools.cycle(nodes)))
        self.addresses, self.services = {}, {}

    def create(self):
        app.apply(*policies.namespaces())
        until("the service accounts", lambda: all(get(name, "serviceaccount", "default") for name in NAMESPACES))
        app.apply(*(pod(key, node) for key, node in self.nodes.items()), *map(self._service, PODS))
        for item in (item for name in NAMESPACES for item in listed(name, "services")):
            self.services["{namespace}/{name}".format(**item["metadata"])] = item["spec"]["clusterIPs"]
        self.listen()

    def _service(self, key):
        namespace, name = key.split("/")
        ports = [
            {"name": f"{protocol.lower()}-{port}", "protocol": protocol, "port": port + 1000, "targetPort": port}
            for protocol, port in itertools.product(self.protocols, PORTS)
        ]
        spec = {"selector": {"pod": name}, "ports": ports, "ipFamilyPolicy": "PreferDualStack"}
        return {"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": namespace, "name": name}, "spec": spec}

    def listen(self):
        self.addresses = {key: addresses_of(key, 90 * self.seconds) for key in PODS}
        for node in set(self.nodes.values()):
            own = [key for key in PODS if self.nodes[key] == node]
            wanted = json.dumps([list(itertools.product([*own, "host"], self.protocols, PORTS))])
            lab.write(node, SCRIPT, Path(__file__).with_name("in_pods.py").read_text())
            run = f"systemd-run --collect --unit=in-pods --service-type=notify python3 {SCRIPT}"
            lab.ssh(node, f"systemctl stop in-pods; {run} listen {shlex.quote(wanted)}")

    def remove(self):
        lab.each(lambda node: lab.ssh(node, "systemctl stop in-pods || :"), set(self.nodes.values()))
        kubectl("delete", "networkpolicies", "--all", "--all-namespaces")
        kubectl("delete", "namespaces", "--wait=false", *NAMESPACES)

    def answered(self, attempts, nodes=None):
        """Those of the attempts, each a pod, an address, a protocol and a port, that get an answer."""
        places = {**self.nodes, **(nodes or {})}

        def on(node):
            own = [attempt for attempt in attempts if places[attempt[0]] == node]
            numbers = lab.ssh(node, f"python3 {SCRIPT} connect", stdin=json.dumps([own, self.seconds]))
            return {own[number] for number in json.loads(numbers)}

        return set().union(*lab.each(on, {places[attempt[0]] for attempt in attempts}).values())

    def reaches(self, source, address, port=80, node=None):
        return bool(self.answered([(source, address, "TCP", port)], node and {source: node}))

    def enforce(self, *wanted):
        """Replaces all policies. Returns when every node has loaded what follows from them."""
        kubectl("delete", "networkpolicies", "--all", "--all-namespaces", "--wait=false")
        until("no rules", lambda: set(versions().values()) == {("", "")}, 60 * self.seconds, pause=0.05)
        if wanted:
            app.apply(*wanted)
            self.settle()

    def settle(self):
        seen = []

        def steady():
            seen.append(versions())
            return seen[-3:] == seen[-1:] * 3 and all(wanted == loaded != "" for wanted, loaded in seen[-1].values())

        until("the nodes to load their rules", steady, 60 * self.seconds, pause=0.1 * self.seconds)

    def differences(self, allowed):
        """Where the network does not do as `allowed` says: directly or through a Service, in any family."""
        attempts = {
            (source, address, protocol, port + shift): (source, target, protocol, port)
            for source, target, protocol, port in itertools.product(PODS, PODS, self.protocols, PORTS)
            for places, shift in ((self.addresses, 0), (self.services, 1000))
            for address in places[target]
        }
        answered = self.answered(list(attempts))
        return {
            (*attempt, meaning[1], "open" if attempt in answered else "closed")
            for attempt, meaning in attempts.items()
            if (attempt in answered) != (meaning in allowed)
        }

    def check_random_sets(self, seeds):
        for seed in seeds:
            wanted = policies.random_policies(seed)
            self.enforce(*wanted)
            assert sorted(self.differences(policies.analyzed(wanted))) == [], f"seed {seed}"


@contextlib.contextmanager
def nine_pods(nodes, protocols=("TCP", "UDP"), seconds=0.8):
    """`seconds` is how long an answer may take. All can reach all at first."""
    pods = Pods(nodes, protocols, seconds)
    pods.create()

    def all_open():
        assert not pods.differences(policies.analyzed([]))
        return True

    until("every Service to answer", all_open, 60 * seconds)
    yield pods
    pods.remove()
