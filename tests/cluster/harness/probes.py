"""Questions that only a process on a host can ask."""

import inspect
import json
from urllib.parse import urlsplit

from . import lab
from .kube import api_ready, credentials
from .waiting import until

_THROUGH_BALANCER = f"""
import ssl, urllib.request
context = ssl.create_default_context(cafile="{lab.DATA}/agent/ca.crt")
print(urllib.request.urlopen("https://127.0.0.1:6444/readyz", timeout=2, context=context).read().decode())
"""


def ask_dns(server="10.43.0.10", port=53):
    """The address of the Service kubernetes. This also runs on hosts, so it imports what it needs."""
    import socket

    name = b"".join(bytes([len(label)]) + label for label in b"kubernetes.default.svc.cluster.local.".split(b"."))
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(5)
        client.sendto(b"id\1\0\0\1\0\0\0\0\0\0" + name + b"\0\1\0\1", (server, port))
        return socket.inet_ntoa(client.recv(512)[-4:])


def reaches_api(host):
    return lab.python(host, _THROUGH_BALANCER).strip() == "ok"


def dns_answers(host):
    return lab.python(host, f"{inspect.getsource(ask_dns)}print(ask_dns())").strip() == "10.43.0.1"


def etcdctl(host, words):
    server = f"{lab.DATA}/server"
    identity = (
        f"--cacert={server}/pki/etcd-ca.crt --cert={server}/tls/etcd-client.crt --key={server}/tls/etcd-client.key"
    )
    newest = "$(ls -v /opt/slipway/etcd/*/etcdctl | tail -n 1)"
    return lab.ssh(host, f"{newest} --endpoints=https://127.0.0.1:2379 {identity} {words}")


def members(host):
    """etcd's members, by the address of their peer URL."""
    listed = json.loads(etcdctl(host, "member list --write-out=json"))["members"]
    return {urlsplit(member["peerURLs"][0]).hostname: member for member in listed}


def assert_one_cluster(*servers):
    """These servers vote, no others are members, and each has the same list."""
    views = lab.each(members, servers).values()
    assert len({frozenset(member["ID"] for member in view.values()) for view in views}) == 1
    for view in views:
        assert set(view) == set(map(lab.address, servers))
        assert not any(member.get("isLearner") for member in view.values())


def await_servers(*servers):
    ca = credentials()[0]
    until(f"the API on {', '.join(servers)}", lambda: all(api_ready(host, ca) for host in servers), 120)
