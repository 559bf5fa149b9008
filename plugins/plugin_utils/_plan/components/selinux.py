"""What SELinux on a host means for its node."""

from __future__ import annotations

from collections.abc import Iterator

from ..state.node import Node


def active(node: Node) -> bool:
    return node.host.survey.selinux != "disabled"


def follows_host(node: Node) -> bool:
    """Whether the host's mode decides. Confining running pods could break them, so that needs `selinux: true`."""
    recorded = node.host.record.follows_selinux
    return bool(node["selinux"] or not node.host.settled or (not active(node) if recorded is None else recorded))


def labelled(node: Node) -> bool:
    """Whether the host gets the container policy, and labels for our files."""
    return active(node) and follows_host(node)


def enabled(node: Node) -> bool:
    """Whether containerd gives each pod a label."""
    return bool(node["selinux"]) if _given(node) else labelled(node)


def warnings(node: Node) -> Iterator[str]:
    if node.host.survey.selinux == "enforcing" and node.host.survey.package_manager == "apt-get":
        yield "SELinux is enforcing with Debian's policy, which has no rules for this node. Make it permissive."
    if enabled(node) != active(node):
        state = "on" if enabled(node) else "off"
        problem = f"SELinux is {node.host.survey.selinux} on the host, but the option selinux is {state}."
        yield problem if _given(node) else f"{problem} The node joined that way. Set selinux: true to confine its pods."


def _given(node: Node) -> bool:
    return any(map(node.host.settings.is_set, ("selinux", "disable-selinux")))
