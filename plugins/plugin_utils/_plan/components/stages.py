"""All of a node's components, by the stage of a run that starts them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ....module_utils._base.args import masked_line
from ....module_utils._model.component import Component
from ..state.node import Node
from ..state.situation import Situation
from . import cloud, control_plane, executor, node_services, patches, runtime, snapshots, vip


@dataclass(frozen=True)
class Components:
    runtime: Sequence[Component]
    etcd: Sequence[Component]
    control_plane: Sequence[Component]
    node: Sequence[Component]
    command_lines: Sequence[str]

    @property
    def in_order(self) -> list[Component]:
        return [*self.etcd, *self.control_plane, *self.runtime, *self.node]


def of(node: Node, situation: Situation) -> Components:
    is_server = node.host.is_server
    stages = [
        runtime.programs(node, situation),
        [control_plane.etcd(node, situation)] if node.runs_etcd else [],
        control_plane.programs(node, situation) if is_server else [],
        [*node_services.programs(node, situation), *cloud.programs(node, situation), *vip.programs(node, situation)],
    ]
    built = [[executor.of(node).component(node, situation, program) for program in stage] for stage in stages]
    built[3] = [patches.kubelet(node, situation, component) for component in built[3]]
    if node.runs_etcd and not node["etcd-disable-snapshots"]:
        built[2].append(snapshots.snapshot_timer(node, situation))
    lines = [masked_line(program.argv) for stage in stages for program in stage if not program.disabled]
    return Components(built[0], built[1], built[2], built[3], lines)


def pending(node: Node, components: Components) -> list[str]:
    """The components that need a restart. One that is down counts too: it may come back with its old files."""
    return [
        component.name
        for component in components.in_order
        if (state := node.host.state(component.name)).last_healthy
        and not component.disabled
        and component.digest != (state.running if state.active else state.last_healthy)
    ]


def retired(node: Node, components: Components) -> list[str]:
    return sorted(set(node.host.survey.components) - {component.name for component in components.in_order})
