"""What other programs have left on a host that would collide with its node."""

from __future__ import annotations

import os
from collections.abc import Iterator
from ipaddress import ip_network

from ....module_utils._base import paths
from ....module_utils._model.host_settings import BRIDGE, DEVICE, WIREGUARD_DEVICE
from ..._options.network import of_family
from ..components import host_network, node_services, provision
from ..state.model import Findings
from ..state.node import Node
from ..state.situation import Situation

OUR_DEVICES = (BRIDGE, DEVICE, WIREGUARD_DEVICE)


def faults(node: Node, situation: Situation) -> Findings:
    if node.host.survey.rivals:
        return
    for path in () if node.host.settled else _ahead_of_ours(node, situation):
        yield "", _displaces(path), "Remove that file. If it is the network that you want, set flannel-backend to none."


def warnings(node: Node, situation: Situation) -> Iterator[str]:
    survey = node.host.survey
    for path in _ahead_of_ours(node, situation) if node.host.settled else ():
        yield f"{_displaces(path)} Remove that file, and delete the pods that started with it."
    yield from _routes(node, situation)
    for name, value in host_network.sysctls(node, situation).items():
        other = survey.sysctl_overrides.get(name)
        if other and other.value != value:
            yield (
                f"{other.path} sets {name} to {other.value}, and the node needs {value}. After `sysctl --system` it is "
                "wrong until slipway-sync sets it again. Remove that line."
            )
    if survey.input_catch_all and not survey.firewall:
        ports = ", ".join(provision.ports(node, situation))
        yield (
            f"iptables has `{survey.input_catch_all}`, and Slipway opens only ufw and firewalld. Accept {ports} from "
            f"the other nodes and everything from {', '.join(situation.cluster['cluster-cidr'])}, unless you have."
        )


def _ahead_of_ours(node: Node, situation: Situation) -> list[str]:
    """containerd takes the first file by name."""
    found = node.host.survey.cni_configurations if node_services.has_pod_network(node, situation) else {}
    own = os.path.basename(paths.CNI_CONFIG)
    return [f"{paths.CNI_CONFIG_DIRECTORY}/{name}" for name, chained in found.items() if name < own and not chained]


def _displaces(path: str) -> str:
    return f"{path} sorts before the cluster's pod network, so pods would get their addresses from it."


def _routes(node: Node, situation: Situation) -> Iterator[str]:
    """Only a warning, as a site may route these ranges on purpose. A wider route does no harm."""
    for key in ("cluster-cidr", "service-cidr"):
        cidr = of_family(situation.cluster[key], 4)
        for route in node.host.survey.routes if cidr else ():
            own, network = ip_network(cidr), ip_network(route.destination)
            if network.overlaps(own) and network.prefixlen >= own.prefixlen and route.interface not in OUR_DEVICES:
                yield (
                    f"The route to {network} on {route.interface} lies inside {key} {own}, so one of them will be "
                    f"out of reach. Remove the route, or choose another {key} before the first run."
                )
                break
