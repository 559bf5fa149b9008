"""What preflight says of a node's container runtime: Slipway's own with its handlers, or the operator's."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._base import paths
from ....module_utils._base.image_names import OPENERS
from ..._formats import containerd
from ..components import provision, runtime
from ..state.model import Findings
from ..state.node import Node
from ..state.situation import Situation


def faults(node: Node, situation: Situation) -> Findings:
    yield from _external(node) if node.external_runtime else _own(node)
    images = node["image-service-endpoint"]
    if images and node.host.survey.kind_of(images.removeprefix("unix://")) != "file":
        yield "image-service-endpoint", f"There is no socket at {images}.", "Start that service first."
    for name in provision.archives(node):
        problem = f"{node.layout.images}/{name} cannot be imported."
        if node.external_runtime:
            yield "", problem, "Import it into your runtime yourself."
        elif not name.endswith(tuple(OPENERS)):
            yield "", problem, f"Give it as {', '.join(OPENERS)}."


def _external(node: Node) -> Findings:
    endpoint = node.external_runtime
    option = "container-runtime-endpoint" if node["container-runtime-endpoint"] else "docker"
    if endpoint.startswith("unix://") and node.host.survey.kind_of(endpoint.removeprefix("unix://")) != "file":
        remedy = f"Install and start {'cri-dockerd' if option == 'docker' else 'that runtime'} first."
        yield option, f"There is no socket at {endpoint}.", remedy
    if runtime.external_setting(node, r"""disabled_plugins\s*=.*["'](cri|io.containerd.grpc.v1.cri)["']"""):
        remedy = "Take it out of disabled_plugins, and restart containerd."
        yield option, "/etc/containerd/config.toml disables the CRI plugin.", remedy


def _own(node: Node) -> Findings:
    survey, variables = node.host.survey, node.host.settings.variables
    if survey.other_containerd and not (runtime.own_socket(node) or survey.rivals):
        problem = f"The host's own containerd.service holds {paths.CONTAINERD_SOCKET}, with which this node joined."
        remedy = "Disable it. To keep both, take the host out with remove_node and run site.yml again."
        yield "container-runtime-endpoint", problem, remedy
    for name, each in variables.runtimes.items():
        if each.path and not survey.is_program(each.path):
            problem = f"The runtime {name} is {each.path}, which is no program on this host."
            yield "slipway_runtimes", problem, "Install it, or set the variable only for the hosts that have it."
    for path in containerd.programs_in(variables.containerd_config):
        if not survey.is_program(path):
            problem = f"It names the runtime {path}, which is no program on this host."
            yield "slipway_containerd_config", problem, "Install it, or correct the path."
    known = ["runc", *runtime.handlers(node), *containerd.handlers_in(variables.containerd_config)]
    if node["default-runtime"] not in known:
        problem = f"This host has no runtime {node['default-runtime']} for default-runtime, only {', '.join(known)}."
        yield "default-runtime", problem, "Install it, or declare it in slipway_runtimes."
    if variables.containerd_config:
        for problem, remedy in containerd.conflicts(variables.containerd_config, node.versions["containerd"]):
            yield "slipway_containerd_config", problem, remedy


def warnings(node: Node, situation: Situation) -> Iterator[str]:
    variables = node.host.settings.variables
    given = {
        "pause-image": node["pause-image"],
        "slipway_runtimes": variables.runtimes,
        "slipway_containerd_config": variables.containerd_config,
    }
    for name in filter(given.get, given) if node.external_runtime else ():
        yield f"{name} does not reach a runtime that you run. Configure it in that runtime."
    if situation.by_token and not node.host.settled and (names := runtime.handlers(node)):
        yield (
            f"An agent that joins by token creates no RuntimeClass for {', '.join(names)}. See docs/guides/runtimes.md."
        )
