"""Whether a machine can carry its node, and the reboot that makes a Raspberry Pi fit."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.host_settings import MEMORY_CGROUP_WORDS
from ....module_utils._model.host_steps import ConfirmMemoryCgroup, EnableMemoryCgroup
from ....module_utils._model.survey import Disk
from ..._formats import releases
from ..components import node_services, provision
from ..state.model import Findings, Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task

# In MiB. A board sold as 1 GB reports about 900.
LEAST_MEMORY = {"server": 850, "agent": 400}
AMPLE_SERVER_MEMORY = 1700
LEAST_DISK = {"server": {"programs": 700, "data": 1024}, "agent": {"programs": 350, "data": 512}}
# Below this share of free space, the kubelet evicts pods.
EVICTION = 0.05


def faults(node: Node, situation: Situation) -> Findings:
    survey = node.host.survey
    machine = survey.resources
    if survey.architecture not in releases.ARCHITECTURES:
        yield "", f"Its architecture is {survey.architecture}.", "Use a 64-bit amd64 or arm64 system."
    elif machine.bits != 64:
        yield "", "It runs a 32-bit system on a 64-bit kernel.", "Install the 64-bit edition of its distribution."
    yield from _packages(node, situation)
    yield from _modules(node, situation)
    yield from _memory_cgroup(node)
    # Not for a node that has joined: low disk space must not block the run that may fix it.
    if not node.host.settled:
        yield from _room(node)


def warnings(node: Node) -> Iterator[str]:
    machine = node.host.survey.resources
    if node.host.is_server and LEAST_MEMORY["server"] <= machine.memory < AMPLE_SERVER_MEMORY:
        yield "With under 2 GB of memory, a server has little left for pods. Taint it with node-taint, or add memory."
    data = machine.disks["data"]
    if data.free < data.size * EVICTION:
        yield f"Under {EVICTION:.0%} of the disk at {data.path} is free, so the kubelet evicts pods. Make room."


def _room(node: Node) -> Findings:
    machine, role = node.host.survey.resources, node.host.role
    if machine.memory < LEAST_MEMORY[role]:
        problem = f"It has {machine.memory} MiB of memory, and {role}s need {LEAST_MEMORY[role]} MiB."
        yield "", problem, "Give it more."
    by_device: dict[int, list[tuple[Disk, int]]] = {}
    for use, disk in machine.disks.items():
        # A run that was cut off has the programs already.
        if use == "data" or "provision" not in node.host.survey.stamps:
            by_device.setdefault(disk.device, []).append((disk, LEAST_DISK[role][use]))
    for uses in by_device.values():
        free, needed = uses[0][0].free, sum(need for __, need in uses)
        if free < needed:
            paths = " and ".join(disk.path for disk, __ in uses)
            yield "", f"{free} MiB are free for {paths}, and {needed} MiB are needed.", "Make room, or mount a disk."


def _packages(node: Node, situation: Situation) -> Findings:
    survey = node.host.survey
    lacking = [
        survey.lacking_packages[need] for need in provision.packages(node, situation) if need in survey.lacking_packages
    ]
    if lacking and not survey.package_manager:
        remedy = f"Install what Debian calls {', '.join(lacking)}."
        yield "", "It lacks some packages, and has no apt-get, dnf or zypper.", remedy


def _modules(node: Node, situation: Situation) -> Findings:
    machine = node.host.survey.resources
    needed = {
        "vxlan": situation.cluster["network"]["backend"] == "vxlan" and node_services.has_pod_network(node, situation),
        "overlay": node["snapshotter"] == "overlayfs" and not node.external_runtime,
        "br_netfilter": True,
    }
    package = "linux-modules-extra-raspi" if machine.kernel.endswith("-raspi") else "the kernel's extra modules"
    for name in () if "kernel_modules" in node.host.survey.lacking_packages else machine.missing_modules:
        if needed.get(name):
            otherwise = " For a new cluster on one network, flannel-backend: host-gw needs none."
            remedy = f"Install {package}.{otherwise if name == 'vxlan' else ''}"
            yield "", f"Its kernel {machine.kernel} has no module {name}.", remedy
    lacks_wireguard = not machine.wireguard and "wireguard-go" not in provision.packages(node, situation)
    if node_services.has_wireguard(node, situation) and lacks_wireguard and not machine.wireguard_go:
        remedy = f"Install {package}, or put wireguard-go in /usr/local/bin."
        yield "flannel-backend", f"Its kernel {machine.kernel} has no module wireguard.", remedy


def _can_fix(node: Node) -> bool:
    """Only on a host that has not joined, since these reboots happen on all hosts at once."""
    machine = node.host.survey.resources
    return bool(machine.boot_line) and not (machine.booted_with_fix or node.host.settled)


def _memory_cgroup(node: Node) -> Findings:
    machine = node.host.survey.resources
    if machine.memory_cgroup or (_can_fix(node) and node.host.settings.variables.allow_reboot):
        return
    problem = "The memory cgroup is off, and the kubelet needs it."
    if machine.booted_with_fix:
        yield "", problem, "Its boot line asks for it already. Install a kernel that has CONFIG_MEMCG."
        return
    place = f"the one line of {machine.boot_line}" if machine.boot_line else "the kernel's command line"
    remedy = f"Add `{' '.join(MEMORY_CGROUP_WORDS)}` to {place} and reboot"
    if _can_fix(node):
        yield "slipway_allow_reboot", problem, f"{remedy}, or set slipway_allow_reboot to have that done."
    else:
        yield "", problem, f"{remedy}."


def add(plan: Plan, node: Node) -> None:
    machine = node.host.survey.resources
    if machine.memory_cgroup:
        return
    check_message = f"turn the memory cgroup on in {machine.boot_line}, and reboot"
    spec = EnableMemoryCgroup(machine.boot_line, node.timeout)
    plan.add(node.host, Task.MEMORY_CGROUP, spec, check_message=check_message)
    plan.add(node.host, Task.MEMORY_CGROUP_CHECK, ConfirmMemoryCgroup(machine.boot_line))
