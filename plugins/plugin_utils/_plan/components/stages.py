"""All of a node's components, by the stage of a run that starts them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ....module_utils._base.args import masked_line
from ....module_utils._model.component import Component, Need, compare
from ..state.model import Plan, Step
from ..state.node import Node
from ..state.situation import Situation
from . import cloud, control_plane, executor, node_services, patches, runtime, snapshots

LAST_STAGE = "node"
UNSETTLED = {Need.START, Need.REPAIR, Need.PROOF}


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
        [control_plane.etcd(node)] if node.runs_etcd else [],
        control_plane.programs(node, situation) if is_server else [],
        [*node_services.programs(node, situation), *cloud.programs(node, situation)],
    ]
    built = [[executor.of(node).component(node, situation, program) for program in stage] for stage in stages]
    built[3] = [patches.kubelet(node, situation, component) for component in built[3]]
    if node.runs_etcd and not node["etcd-disable-snapshots"]:
        built[2].append(snapshots.snapshot_timer(node, situation))
    lines = [masked_line(program.argv) for stage in stages for program in stage if not program.parked]
    return Components(built[0], built[1], built[2], built[3], lines)


def spec(node: Node, components: Sequence[Component]) -> dict[str, Any]:
    return {
        "data_dir": node.layout.data,
        "components": [asdict(component) for component in components],
        "timeout": node.timeout,
    }


def converge(
    plan: Plan,
    node: Node,
    group: str,
    stage: str,
    components: Sequence[Component],
    *,
    force: bool = False,
    wait: bool = True,
    requires: tuple[str, ...] = (),
) -> None:
    """Adds `<stage>_start` and `<stage>_wait`, unless the survey shows them nothing to do."""
    needs = _needs(node, components)
    if force or needs & {Need.START, Need.REPAIR}:
        step = Step("_components", _start_spec(node, stage, components), rehearse=True, requires=requires)
        plan.add(node.host.name, group, f"{stage}_start", step)
    if wait and (force or needs & UNSETTLED):
        plan.add(node.host.name, group, f"{stage}_wait", Step("_wait", spec(node, components)))


def converge_at_once(plan: Plan, node: Node, group: str, stage: str, components: Sequence[Component]) -> None:
    """One step that starts and waits, for what is up in a moment and needs no other host."""
    if _needs(node, components) & UNSETTLED:
        step = Step("_components", {**_start_spec(node, stage, components), "wait": True}, rehearse=True)
        plan.add(node.host.name, group, stage, step)


def _needs(node: Node, components: Sequence[Component]) -> set[Need]:
    return {compare(component, node.host.state(component.name)) for component in components}


def _start_spec(node: Node, stage: str, components: Sequence[Component]) -> dict[str, Any]:
    """On a blank host every unit is new, and the last stage's reload of systemd does for all."""
    return {**spec(node, components), "reload_later": stage != LAST_STAGE and not node.host.survey["record"]}


def pending(node: Node, components: Components) -> list[str]:
    """Also what is down now: it may be up again, in its old form, by the time that it is converged."""
    return [
        component.name
        for component in components.in_order
        if (state := node.host.state(component.name)).proven
        and not component.parked
        and component.digest != (state.running if state.active else state.proven)
    ]


def retired(node: Node, components: Components) -> list[str]:
    return sorted(set(node.host.survey.get("components", ())) - {component.name for component in components.in_order})
