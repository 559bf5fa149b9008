"""One install of twenty hosts, and a fetch from the pod on each to the pod on each other."""

from __future__ import annotations

import time
from typing import Any

from lab.system import run

from .. import cluster, runs
from ..hosts import Hosts
from ..results import Results

SIZE = 20
PORT = 8080


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    hosts.fresh(hosts.numbering(SIZE))
    started = runs.playbook("large", runs.SITE).started
    cluster.await_working(hosts.present, hosts.present[-1])
    results.add("large.install", time.monotonic() - started)
    reach(hosts.present, results)


def reach(nodes: list[str], results: Results) -> None:
    core, pods = cluster.api(), dict[str, Any]()
    for node in nodes:
        pod = cluster.pod(node, f"echo {node} >/var/www/index.html; exec httpd -f -p {PORT} -h /var/www")
        pod["metadata"]["labels"] = {"bench": "web"}
        pod["spec"]["containers"][0]["readinessProbe"] = {"tcpSocket": {"port": PORT}, "periodSeconds": 2}
        core.create_namespaced_pod("default", pod)

    def serving() -> bool:
        found = core.list_namespaced_pod("default", label_selector="bench=web").items
        pods.update({each.spec.node_name: each for each in found if cluster.is_ready(each)})
        return len(pods) == len(nodes)

    cluster.until("a web server on each node", serving)
    unreached = 0
    for node, source in pods.items():
        others = {name: each.status.pod_ip for name, each in pods.items() if name != node}
        script = "".join(f"timeout 5 wget -qO- http://{address}:{PORT}/; " for address in others.values())
        answers = run("kubectl", "exec", source.metadata.name, "--", "sh", "-c", f"{script}true").split()
        unreached += len(others.keys() - set(answers))
    core.delete_collection_namespaced_pod("default", label_selector="bench=web", grace_period_seconds=1)
    results.add("large.pairs", len(nodes) * (len(nodes) - 1))
    results.add("large.unreached", unreached)
