"""The service that lets a server hold the floating address."""

from __future__ import annotations

from ....module_utils._base import paths
from ....module_utils._base.unit_text import exec_line
from ....module_utils._model.access import VipSettings
from ....module_utils._model.checks import SyncReports
from ..state.node import Node
from ..state.situation import Situation
from ..state.vip import own_address
from . import common, units
from .units import Program

NAME = "vip"


def programs(node: Node, situation: Situation) -> list[Program]:
    vip, own = node.host.settings.variables.api_vip, own_address(node.host)
    if own is None:
        return []
    wanted = VipSettings(situation.access(node), vip.address, own.interface, own.address, vip.router_id)
    settings = common.json_file(node.layout.config("vip.json"), wanted)
    # A keepalived that is killed leaves the address behind.
    release = ["ip", "address", "flush", "dev", own.interface, "to", f"{vip.address}/32"]
    return [
        Program(
            NAME,
            "floating address of the API",
            units.node_tool(node, NAME, settings.path),
            files=[settings],
            health=SyncReports(paths.VIP_STATUS, "ready", "keepalived has not started"),
            after=["kube-apiserver"],
            directives=[f"ExecStopPost=-{exec_line(['/usr/bin/env', *release])}"],
            reads={"Node tool": situation.request.node_tool_digest},
        )
    ]
