"""Random NetworkPolicy objects for nine pods, and what network-config-analyzer says that they allow."""

import contextlib
import io
import itertools
import os
import random
import re
import tempfile
from ipaddress import IPv4Address
from pathlib import Path
from unittest import mock

import yaml
from nca.nca_cli import nca_main
from nca.Utils.NcaLogger import NcaLogger

NAMESPACES = {"x": {"team": "red", "stage": "live"}, "y": {"team": "red"}, "z": {"team": "blue", "stage": "test"}}
LABELS = {"a": {"pod": "a", "tier": "web"}, "b": {"pod": "b", "tier": "db"}, "c": {"pod": "c"}}
# A name means another number on each pod, or nothing.
NAMED_PORTS = {
    "a": [("main", "TCP", 80), ("side", "UDP", 81)],
    "b": [("main", "TCP", 81), ("side", "UDP", 80), ("signal", "SCTP", 80)],
    "c": [("main", "UDP", 80), ("signal", "SCTP", 81)],
}
PODS = [f"{namespace}/{name}" for namespace in NAMESPACES for name in LABELS]
PORTS = (80, 81)
PROTOCOLS = ("TCP", "UDP", "SCTP")
# The analyzer never matches a block to a pod, so these lie outside the pod range.
BLOCKS = [
    {"cidr": "192.0.2.0/24"},
    {"cidr": "192.0.2.0/24", "except": ["192.0.2.0/28"]},
    {"cidr": "192.0.0.0/16", "except": ["192.0.2.128/25", "192.0.2.0/29", "192.0.2.4/30"]},
    {"cidr": "192.0.2.1/32"},
]
OUTSIDE = ("192.0.2.1", "192.0.2.8", "192.0.2.200", "198.51.100.1")


def namespaces():
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
        for name, labels in NAMESPACES.items()
    ]


def pod(key):
    namespace, name = key.split("/")
    ports = [{"name": each, "protocol": protocol, "containerPort": port} for each, protocol, port in NAMED_PORTS[name]]
    metadata = {"namespace": namespace, "name": name, "labels": dict(LABELS[name])}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {"containers": [{"name": "main", "ports": ports}]},
    }


def policy(namespace, name, pods=None, **rules):
    """`rules` are `ingress` and `egress`. Each that is given is isolated."""
    spec = {"podSelector": pods or {}, "policyTypes": [direction.title() for direction in rules], **rules}
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec}


def _selector(chance, labelled):
    pairs = sorted({pair for labels in labelled.values() for pair in labels.items()})
    found = {"matchLabels": dict(chance.sample(pairs, chance.choice([0, 0, 1, 1, 2]))), "matchExpressions": []}
    for key in chance.sample(sorted(dict(pairs)), chance.choice([0, 0, 1, 2]) if len(found["matchLabels"]) < 2 else 0):
        operator, values = chance.choice(["In", "NotIn", "Exists", "DoesNotExist"]), [v for k, v in pairs if k == key]
        listed = {"values": chance.sample(values, chance.randint(1, 2))} if operator.endswith("In") else {}
        found["matchExpressions"].append({"key": key, "operator": operator, **listed})
    return {name: value for name, value in found.items() if value}


def _peer(chance):
    pods, spaces = {"podSelector": _selector(chance, LABELS)}, {"namespaceSelector": _selector(chance, NAMESPACES)}
    # The analyzer looks for pods that have a label, or lack it, only in the policy's own namespace.
    both = spaces if "Exist" in str(pods) else {**pods, **spaces}
    return chance.choice([pods, spaces, both, {"ipBlock": chance.choice(BLOCKS)}])


def _port(chance):
    protocol, number = {"protocol": chance.choice(PROTOCOLS)}, chance.choice(PORTS)
    name, meant, _ = chance.choice([each for listed in NAMED_PORTS.values() for each in listed])
    first, last = chance.choice([(70, 80), (80, 81), (81, 65535)])
    forms = [{"port": number}, {**protocol, "port": number}, protocol, {"protocol": meant, "port": name}]
    return chance.choice([*forms, {**protocol, "port": first, "endPort": last}])


def _rule(chance, peers):
    lists = {
        peers: [_peer(chance) for _ in range(chance.randint(0, 3))],
        "ports": [_port(chance) for _ in range(chance.randint(0, 3))],
    }
    return {name: listed for name, listed in lists.items() if listed}


def random_policies(seed):
    chance, found = random.Random(seed), []
    for number in range(chance.randint(1, 7)):
        directions = chance.choice([{"ingress": "from"}, {"egress": "to"}, {"ingress": "from", "egress": "to"}])
        rules = {
            name: [_rule(chance, peers) for _ in range(chance.randint(0, 3))] for name, peers in directions.items()
        }
        found.append(policy(chance.choice(sorted(NAMESPACES)), f"p{number}", _selector(chance, LABELS), **rules))
    return found


def _ends(text):
    if text.endswith("[Pod]"):
        return [text.removesuffix("[Pod]")]
    spans = [[IPv4Address(end) for end in span.split("-")] for span in text.split(",")]
    return [each for each in OUTSIDE if any(span[0] <= IPv4Address(each) <= span[-1] for span in spans)]


def _services(text):
    if text == "All connections":
        return set(itertools.product(PROTOCOLS, PORTS))
    found = set()
    for part in text.strip("{}").split("},{"):
        protocols, ports = re.fullmatch(r"(?:protocols:([A-Z, ]+?))?,?(?:dst_ports:([\d,-]+))?", part).groups()
        spans = [[int(end) for end in span.split("-")] for span in (ports or "1-65535").split(",")]
        chosen = [port for port in PORTS if any(span[0] <= port <= span[-1] for span in spans)]
        found.update(itertools.product(re.findall("[A-Z]+", protocols) if protocols else PROTOCOLS, chosen))
    return found


def _quiet():
    """The analyzer advises on every selector that matches nothing."""
    return mock.patch.object(NcaLogger(), "log_message")


def analyzed(policies):
    """The connections that are allowed, as source, destination, protocol and port. An end is in PODS or OUTSIDE."""
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.redirect_stdout(io.StringIO()),
        _quiet(),
        # It puts the current directory on PATH, where later tests would find their stand-ins.
        mock.patch.dict(os.environ),
    ):
        given, answer = Path(directory, "objects.yaml"), Path(directory, "answer.txt")
        given.write_text(yaml.safe_dump_all([*namespaces(), *map(pod, PODS), *policies]))
        nca_main(["--connectivity", "-r", str(given), "-o", "txt_no_fw_rules", "-f", str(answer)])
        lines = re.findall(r"^(\S+) => (\S+) : (.+)$", answer.read_text(), re.MULTILINE)
    # It leaves out what Kubernetes always allows.
    lines += [(f"{each}[Pod]", f"{each}[Pod]", "All connections") for each in PODS]
    return {
        (source, target, *service)
        for sources, targets, services in lines
        for source, target, service in itertools.product(_ends(sources), _ends(targets), _services(services))
    }
