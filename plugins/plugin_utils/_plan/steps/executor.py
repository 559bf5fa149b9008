"""The steps that get a host ready for its executor. Where units are all that it needs, there are none."""

from __future__ import annotations

from ....module_utils._model.component import Need, compare
from ....module_utils._model.component_steps import RestartComponents, StartKubeletEarly
from ....module_utils._model.host_steps import PullImages
from ..components import certificates, executor, runtime, stages
from ..components.stages import Components
from ..state.model import Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task

# A starting kubelet evicts pods that exceed its Node's capacity, and a Node created ahead of its kubelet has none.
# These values stand in until the kubelet's first report.
ROOM = {"cpu": "64", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "110"}


def pull_spec(node: Node, situation: Situation, wanted: Components, present: Components | None = None) -> PullImages:
    images = executor.of(node).images(wanted.in_order)
    own = not node.external_runtime
    endpoint = node["image-service-endpoint"] or node.external_runtime or runtime.socket(node)
    containerd = [each for each in (present or wanted).runtime if each.name == "containerd"]
    return PullImages(
        data_dir=node.layout.data,
        socket=endpoint.removeprefix("unix://"),
        images=[*images, runtime.pause_image(node, situation)] if images and own else images,
        ctr=node.program("containerd", "ctr") if own else "",
        runtime=RestartComponents(node.layout.data, containerd, node.timeout),
        ctr_address=runtime.socket(node),
    )


def pull(plan: Plan, situation: Situation, node: Node, wanted: Components, present: Components | None = None) -> None:
    """`wanted` is what the run leads to. A server that no longer has static pods gets the step once more, to unpin."""
    spec, stamps = pull_spec(node, situation, wanted, present), node.host.survey.stamps
    images, stale = executor.of(node).images(wanted.in_order), not spec.is_done(stamps)
    if (stale and (images or spec.stamp in stamps)) or (images and stages.pending(node, wanted)):
        check_message = f"pull {', '.join(images)}, where missing" if images and stale else ""
        # A runtime that runs can say which it lacks.
        can_look = node.host.state("containerd").healthy
        plan.add(node.host, Task.PULL, spec, supports_check_mode=can_look, check_message=check_message)


def start_kubelet_early(plan: Plan, node: Node, own: Components, *, renew: bool, joining: bool) -> None:
    """Starts the kubelet ahead of its turn, if this run is to start something that the kubelet runs."""
    needs = {each.name: compare(each, node.host.state(each.name)) for each in own.in_order}
    starting = any("kubelet" in each.run_by and (joining or needs[each.name] is Need.START) for each in own.in_order)
    if starting and (renew or needs["kubelet"] in (Need.START, Need.RESTART)):
        [kubelet] = (each for each in own.node if each.name == "kubelet")
        spec = StartKubeletEarly(node.layout.data, kubelet, node.timeout, certificates.kubelet(node) if renew else None)
        plan.add(node.host, Task.EARLY_KUBELET, spec, check_message="start the kubelet, which runs the control plane")


def started_early(plan: Plan, node: Node) -> bool:
    """Such a kubelet has found no API, and now backs off for up to a minute. Restarting it is quicker."""
    return Task.EARLY_KUBELET in plan.steps.get(node.host.name, ())


def first_status(node: Node) -> dict[str, object]:
    """What a new Node must have from the start."""
    return {"capacity": ROOM, "allocatable": ROOM} if executor.of(node).has_pods else {}
