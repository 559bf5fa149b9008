"""The network that this scenario's hosts stand in, and the traffic that must cross it."""

import contextlib
import itertools
import secrets
import urllib.request

from cluster.harness import application, lab, policies, workload
from cluster.harness.waiting import until

MTU = 1400
SHARED_ADDRESS = "10.0.2.15"

_ADVERTISE = """
import socket, struct, sys
with socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6) as router:
    router.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_UNICAST_HOPS, 255)
    message = struct.pack("!BBHBBHII", 134, 0, 0, 64, 0, int(sys.argv[2]), 0, 0)
    router.sendto(message, (sys.argv[1], 0, 0, socket.if_nametoindex("eth1")))
"""


def server():
    return lab.hosts("server")[0]


def agent():
    return lab.hosts("agent")[0]


def ipv6(host, network="fd00:113"):
    return f"{network}::{lab.address(host).rpartition('.')[2]}"


def url(address, port):
    return f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"


def advertise_router(seconds):
    """The server tells the agent, and no other host, that it is a router for this long."""
    target = lab.ssh(agent(), "ip -6 -o address show dev eth1 scope link").split()[3].partition("/")[0]
    # Otherwise its answers to neighbour discovery would say that it is no router after all.
    lab.ssh(server(), "echo 1 >/proc/sys/net/ipv6/conf/eth1/forwarding")
    lab.python(server(), _ADVERTISE, target, str(seconds))


def advertised_route():
    return lab.ssh(agent(), "ip -6 route show default proto ra")


@contextlib.contextmanager
def pods(kube):
    """A web server on each node. Gives the namespace, and each pod's addresses."""
    with workload.web_pods(kube, lab.hosts()) as (namespace, _):
        found = kube.core.list_namespaced_pod(namespace).items
        yield namespace, {pod.metadata.name: [entry.ip for entry in pod.status.pod_ips] for pod in found}


def await_output(kube, namespace, pod, script, expected):
    def matches():
        output = kube.execute(namespace, pod, script)
        assert expected in output
        return True

    until(f"`{script}` in the pod on {pod}", matches)


def check_traffic(kube, namespace, addresses):
    """From each pod to the other, and to a Service that has only the other behind it, in both families."""
    for pod in addresses:
        kube.core.patch_namespaced_pod(pod, namespace, {"metadata": {"labels": {"on": pod}}})
        kube.execute(namespace, pod, "head -c 300000 /dev/urandom >/var/www/large")
    for port, (source, target) in enumerate(itertools.permutations(addresses), 8000):
        spec = {
            "type": "LoadBalancer",
            "ipFamilyPolicy": "RequireDualStack",
            "selector": {"on": target},
            "ports": [{"port": port, "targetPort": workload.PORT}],
        }
        service = kube.core.create_namespaced_service(namespace, {"metadata": {"name": target}, "spec": spec}).spec
        assert sorted(":" in address for address in addresses[target]) == [False, True]
        places = [url(address, workload.PORT) for address in addresses[target]]
        places += [url(address, port) for address in service.cluster_ips]
        for place in places:
            await_output(kube, namespace, source, f"timeout 4 wget -qO- {place}large | wc -c", "300000")
        lookup = f"nslookup {target}.{namespace}.svc.cluster.local"
        for address in service.cluster_ips:
            await_output(kube, namespace, source, lookup, f"Address: {address}")
        for address in (lab.address(source), ipv6(source, "2001:db8")):
            await_page(url(address, service.ports[0].node_port), target)
        published = [address for host in addresses for address in (lab.second_address(host), ipv6(host))]
        application.await_addresses(target, published, namespace=namespace)
        for address in published:
            await_output(kube, namespace, source, f"timeout 4 wget -qO- {url(address, port)}", target)


def await_page(place, expected):
    until(place, lambda: urllib.request.urlopen(place, timeout=3).read().decode().strip() == expected, 30)


def captured(kube, namespace, addresses):
    """What passes the server's second card while the agent's pod fetches a known page, and that page."""
    page = secrets.token_hex(16)
    kube.execute(namespace, server(), f"echo {page} >/var/www/known")
    lab.ssh(server(), "command -v tcpdump || apt-get install -y --no-install-recommends tcpdump")
    dump = "tcpdump -i eth1 -Z root --immediate-mode -U -w /run/capture udp"
    lab.ssh(server(), f"rm -f /run/capture; systemd-run --collect --unit=capture {dump}")
    until("the capture to begin", lambda: lab.exists(server(), "/run/capture"))
    for address in addresses[server()]:
        await_output(kube, namespace, agent(), f"timeout 3 wget -qO- {url(address, workload.PORT)}known", page)
    return lab.ssh(server(), "systemctl stop capture && cat /run/capture"), page


def check_policies(seeds):
    with policies.nine_pods(lab.hosts()) as nine:
        nine.check_random_sets(seeds)
