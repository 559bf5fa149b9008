"""Each program is a systemd service, run from its release's binary."""

from __future__ import annotations

from .....module_utils._model.component import Component
from ...state.node import Node
from ...state.situation import Situation
from .. import proxy, units
from ..executor import Executor
from ..units import Program


class Systemd(Executor):
    def component(self, node: Node, situation: Situation, program: Program) -> Component:
        return units.service(node, situation.cluster, program, proxy.peers(situation, program.name))


EXECUTOR = Systemd()
