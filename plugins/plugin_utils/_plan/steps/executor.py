"""The steps that get a host ready for its executor. Where units are all that it needs, there are none."""

from __future__ import annotations

from ....module_utils._base import paths
from ....module_utils._base.stamps import digest
from ....module_utils._model.component import Need, compare
from ..components import certificates, executor, runtime, stages
from ..components.stages import Components
from ..state.model import Plan, Step
from ..state.node import Node
from ..state.situation import Situation

BOOTSTRAP = "bootstrap"
# A kubelet that starts holds its pods against its Node's room, and ends those that do not fit. A Node that is made
# ahead of its kubelet would have none. This stands until the kubelet's first report.
ROOM = {"cpu": "64", "memory": "256Gi", "ephemeral-storage": "1Ti", "pods": "110"}


def pull_spec(node: Node, situation: Situation, wanted: Components) -> dict[str, object]:
    images = executor.of(node).images(wanted.in_order)
    own = not node.outside_runtime
    endpoint = node["image-service-endpoint"] or node.outside_runtime or paths.CONTAINERD_SOCKET
    return {
        "data_dir": node.layout.data,
        "socket": endpoint.removeprefix("unix://"),
        "images": [*images, runtime.pause_image(node, situation)] if images and own else images,
        "ctr": node.program("containerd", "ctr") if own else "",
    }


def pull(plan: Plan, situation: Situation, node: Node, wanted: Components, present: Components | None = None) -> None:
    """`wanted` is what the run leads to. A server that has left pods behind gets the step once more, to unpin."""
    spec, stamp = pull_spec(node, situation, wanted), node.host.survey.get("stamps", {}).get("pull")
    images, stale = executor.of(node).images(wanted.in_order), stamp != digest(spec)
    if (stale and (images or stamp)) or (images and stages.pending(node, wanted)):
        own = [each for each in (present or wanted).runtime if each.name == "containerd"]
        would = f"pull {', '.join(images)}, where missing" if images and stale else ""
        step = Step("_pull", {**spec, "runtime": stages.spec(node, own)}, would=would)
        plan.add(node.host.name, "host", "pull", step)


def bootstrap(plan: Plan, node: Node, own: Components, *, renew: bool, joining: bool) -> None:
    """Starts the kubelet ahead of its turn, if this run is to start something that the kubelet runs."""
    needs = {each.name: compare(each, node.host.state(each.name)) for each in own.in_order}
    starting = any("kubelet" in each.run_by and (joining or needs[each.name] is Need.START) for each in own.in_order)
    if starting and (renew or needs["kubelet"] in (Need.START, Need.ROLL)):
        kubelet = [each for each in own.node if each.name == "kubelet"]
        spec = {**stages.spec(node, kubelet), "leaf": certificates.kubelet(node) if renew else None}
        step = Step("_bootstrap", spec, would="start the kubelet, which runs the control plane")
        plan.add(node.host.name, "server", BOOTSTRAP, step)


def started_early(plan: Plan, node: Node) -> bool:
    """Such a kubelet has found no API, and by now waits up to a minute between tries. It is quicker to start over."""
    return BOOTSTRAP in plan.steps.get(node.host.name, ())


def of_node(node: Node) -> dict[str, object]:
    """What a new Node must have from the start."""
    return {"status": {"capacity": ROOM, "allocatable": ROOM}} if executor.of(node).has_pods else {}
