"""What preflight says of the operator's settings for the kubelet."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....module_utils._base import mounts, paths
from ..._options import paths as path_formats
from ..._options.report import Invalid
from ..components import kubelet_settings, node_services
from ..state.model import Findings
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import argument_value, kubelet_dir

OPTION = "kubelet-arg"
_GRACEFUL_SHUTDOWN = re.compile(r"shutdownGracePeriod(ByPodPriority|\W+[0hms]*[1-9])")


def faults(node: Node, situation: Situation) -> Findings:
    config = argument_value(node[OPTION], "config")
    if config and node.host.survey.files[config]["text"] is None:
        problem = f"The kubelet's config {config} cannot be read on this host."
        yield OPTION, problem, "Create it, or remove the argument."
    if config and argument_value(node[OPTION], "config-dir"):
        yield OPTION, "config and config-dir are both given.", "Move the file into the directory, as a .conf file."
    yield from _root_dir(node)


def _root_dir(node: Node) -> Findings:
    directory, host = kubelet_dir(node.host.settings), node.host
    if not directory or directory == host.record.kubelet_dir:
        return
    try:
        path_formats.data_dir(directory)
    except Invalid as error:
        yield OPTION, f"root-dir: {error.problem}", "Name a directory for the kubelet alone."
        return
    held = [entry for entry in host.survey.entries_of(directory) if entry != "lost+found"]
    if any(mounts.below(f"{own}/", directory) for own in (node.layout.data, paths.KUBELET_DIR)):
        yield OPTION, f"root-dir {directory} holds other directories of the node.", "Give the kubelet its own."
    elif held and not host.survey.kubeadm:
        yield OPTION, f"root-dir {directory} already holds {held[0]}.", "Choose an empty one, since reset deletes it."


def warnings(node: Node) -> Iterator[str]:
    thresholds = ",".join(item for item in node[OPTION] if item.lstrip("-").startswith("eviction-hard="))
    dropped = [f"{name}<{least}" for name, least in node_services.EVICTION_HARD.items() if name not in thresholds]
    if thresholds and dropped:
        yield f"kubelet-arg eviction-hard replaces all thresholds, and lacks some. Add {','.join(dropped)}."
    if _GRACEFUL_SHUTDOWN.search(kubelet_settings.written(node)) and not node.host.survey.dbus:
        yield "shutdownGracePeriod has no effect without D-Bus. Install the package dbus, and reboot."
    asked = any(node.host.settings.is_set(f"image-credential-provider-{part}") for part in ("bin-dir", "config"))
    if asked and not node_services.providers_available(node):
        yield "Image credential providers are off: their bin directory must be a directory, and their config a file."
