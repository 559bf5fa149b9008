"""What the step that applies the addons does for the packaged components."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ....module_utils._model.addon_steps import PackagedAddons
from ....module_utils._model.packaged import KEY, NAMES, SERVICELB
from ..checks import disabled
from ..components.packaged import addons
from ..state.node import Node
from ..state.situation import Situation


def _identity(item: Mapping[str, Any]) -> tuple[str, str, str]:
    return item["kind"], item["metadata"].get("namespace", ""), item["metadata"]["name"]


def spec(situation: Situation, lead: Node) -> PackagedAddons:
    if KEY not in situation.cluster:
        return PackagedAddons()
    variables = lead.host.settings.variables
    # Two addons with one object would undo each other on every run.
    listed = {_identity(item) for addon in situation.request.addons.listed for item in addon.get("objects", ())}
    wanted = {
        name: items
        for name, items in addons.objects(situation.cluster, variables.traefik).items()
        if listed.isdisjoint(map(_identity, items))
    }
    return PackagedAddons(
        objects=wanted,
        absent=[name for name in NAMES if name not in wanted],
        chosen=variables.packaged or (),
        wait=not disabled.nowhere(situation, disabled.SCHEDULER),
        balanced=situation.packaged.is_on(SERVICELB),
    )
