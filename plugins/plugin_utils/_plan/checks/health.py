"""What needs attention in a running cluster, as far as the surveys show it. Each line names a remedy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._model.cluster import NodeSummary
from ....module_utils._pki.lifetime import DAY
from ..._options.lifetime import seconds
from ..state.model import Host
from ..state.recorded import Recorded
from .cluster import SKEW, SKEW_REMEDY, skews

# The kubelet begins to evict pods at this share.
LEAST_FREE = 0.05
# A kubelet renews by nine tenths of the lifetime at the latest, and a server by half.
OVERDUE, LONGEST_NOTICE = 0.08, 30 * DAY
CONDITIONS = {
    "DiskPressure": "Its disk is nearly full, and pods are evicted. Make room: see `df -h` there.",
    "MemoryPressure": "Its memory is nearly used up, and pods are evicted. Move pods away, or give them limits.",
    "PIDPressure": "It has nearly run out of process IDs. Look for a pod that starts too many.",
}


def findings(cluster: Recorded, hosts: Sequence[Host]) -> Iterator[str]:
    for host in cluster.request.hosts:
        if not host.survey:
            yield f"{host.name}: It could not be read. Check its power, SSH and sudo. If it is gone, run remove_node."
    if cluster.servers and not cluster.view:
        yield "No API server answers. Cure what is named for the servers, or run site.yml."
    for name, node in sorted(cluster.nodes.items()):
        yield from _of_node(name, node)
    for host in hosts:
        if cluster.view and host.record.node_name not in cluster.nodes:
            yield f"{host.name}: Its Node has been deleted. Run site.yml, which registers it again."
        yield from _disks(host)
        yield from _certificates(host, cluster)
    yield from _clocks(hosts, cluster.servers)


def _of_node(name: str, node: NodeSummary) -> Iterator[str]:
    if not node.ready:
        yield f"{name}: The Node is not Ready: {node.why.rstrip('.')}. See `journalctl -u slipway-kubelet` there."
    for condition in node.conditions:
        remedy = CONDITIONS.get(condition, f"See `kubectl describe node {name}`.")
        yield f"{name}: It has the condition {condition}. {remedy}"
    if node.cordoned_by:
        playbook = (
            f"the playbook reboot with --limit {node.host or name}"
            if node.cordoned_by == "reboot"
            else "the same playbook again"
        )
        yield f"{name}: A run left it cordoned, for {node.cordoned_by}. Run {playbook}."


def _disks(host: Host) -> Iterator[str]:
    disk = host.survey.resources.disks.get("data")
    if disk and disk.free < LEAST_FREE * disk.size:
        yield f"{host.name}: The disk of {disk.path} is nearly full, with {disk.free} MiB free. Make room there."


def _certificates(host: Host, cluster: Recorded) -> Iterator[str]:
    lifetime = seconds((cluster.lead or host).settings.variables.certificate_lifetime)
    ends = {name: end for name, end in host.survey.expiry.items() if not name.endswith(("ca.crt", "chain.crt"))}
    ends["of the kubelet"] = host.survey.identity_expiry
    end, name = min(((end, name) for name, end in ends.items() if end), default=(0, ""))
    if name and (left := end - host.survey.time) < min(OVERDUE * lifetime, LONGEST_NOTICE):
        when = f"ends in {left / DAY:.1f} days, and has not been renewed" if left > 0 else "has expired"
        yield f"{host.name}: The certificate {name} {when}. Run site.yml, and then the playbook rotate_certs."


def _clocks(hosts: Sequence[Host], servers: Sequence[Host]) -> Iterator[str]:
    for name, skew in skews({host.name: host.survey.clock for host in hosts}, [host.survey.clock for host in servers]):
        yield f"{name}: {SKEW.format(abs(skew), 'ahead of' if skew > 0 else 'behind')} {SKEW_REMEDY}"
