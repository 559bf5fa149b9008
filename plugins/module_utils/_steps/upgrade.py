"""The steps around one node's upgrade. They run on a server, or on an agent that has none to ask."""

from __future__ import annotations

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import FOR_UPGRADE
from .._base.version_numbers import series
from .._base.waiting import wait_for
from .._kube import draining, nodes
from .._kube.access import api_of, patiently
from .._model.node_steps import DrainForUpgrade, ResumeAfterUpgrade, UncordonAfterFailure


def drain(spec: DrainForUpgrade, check_mode: bool) -> Outcome:
    outcome = Outcome()
    draining.drain(api_of(spec.access), [spec.node], FOR_UPGRADE, spec.timeout, outcome, returning=True)
    return outcome


def give_back(spec: UncordonAfterFailure, check_mode: bool) -> Outcome:
    draining.give_back(api_of(spec.access), [spec.node], FOR_UPGRADE)
    return Outcome([f"uncordon {spec.node}, unless it was cordoned before"])


def resume(spec: ResumeAfterUpgrade, check_mode: bool) -> Outcome:
    api, name, outcome = api_of(spec.access), spec.node, Outcome()

    def problem() -> str:
        node = api.get(draining.node_path(name))
        summary = nodes.summary(node) if node else None
        if not summary or series(summary.version) != series(spec.version):
            return f"its kubelet has not reported as {spec.version}"
        as_before = spec.without_network and "NetworkPluginNotReady" in summary.why
        return "" if summary.ready or as_before else summary.why

    try:
        wait_for(f"Node {name} to be Ready", problem, spec.timeout, pause=0.5)
    except SlipwayError as error:
        raise SlipwayError(f"{error} A cordon stays until it is. See `journalctl -u slipway-kubelet` there.") from None
    patiently("the API", lambda: draining.uncordon(api, name, FOR_UPGRADE, outcome), spec.timeout)
    return outcome
