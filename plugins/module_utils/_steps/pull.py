"""Pulls the images that a server's pods will start from, and keeps the kubelet's garbage collection from them."""

from __future__ import annotations

import json
import time
from concurrent.futures import ThreadPoolExecutor

from .._base import stamps, systemd
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.progress import doing
from .._components import installed
from .._host import cri
from .._model.host_steps import PullImages
from . import rolling_restart
from .images import LIMIT, PINNED, ctr

# On those that this step pinned. It never unpins what came from an archive, which could not be pulled again.
OWN_LABEL = "slipway.pulled"
PARALLEL = 4


def pull(spec: PullImages, check_mode: bool) -> Outcome:
    layout, outcome, started = Layout(spec.data_dir), Outcome(), time.time()
    lacking = [image for image in spec.images if not cri.has_image(spec.socket, image)]
    if check_mode:
        return Outcome([f"pull {image}" for image in lacking])
    failed = _try(spec.socket, lacking)
    if failed and (restarts := rolling_restart.restart(spec.runtime, check_mode).changes):
        # The pull may need a new login, proxy or CA, so containerd restarts now. Containers keep running.
        outcome.changes += restarts
        failed = _try(spec.socket, failed)
    if failed:
        raise SlipwayError(
            f"Cannot pull {', '.join(failed)}. The control plane was not touched. Check the versions, "
            f"system-default-registry, slipway_registries and any proxy. {_reason(failed[0], started)}"
        )
    outcome.changes += [f"pull {image}" for image in lacking]
    if spec.ctr:
        _pin(layout, spec)
    stamps.leave(layout, spec.stamp, spec.stamped(), ())
    return outcome


def _try(socket: str, images: list[str]) -> list[str]:
    """Returns those that could not be pulled."""

    def one(image: str) -> bool:
        with doing(f"pulling {image}"):
            return cri.pull(socket, image, LIMIT)

    with ThreadPoolExecutor(PARALLEL) as pool:
        return [image for image, worked in zip(images, pool.map(one, images)) if not worked]


def _reason(image: str, since: float) -> str:
    lines = systemd.lines_since("slipway-containerd.service", since)
    told = [line.partition(" error=")[2] for line in lines if image in line and "level=error" in line]
    return f"containerd said: {told[-1]}" if told else "The runtime's log says why."


def _pin(layout: Layout, spec: PullImages) -> None:
    """The images of the last healthy generation stay too, as a rolling restart may go back to them."""
    listed = ctr(spec, "list", "--quiet").split()
    pinned = ctr(spec, "list", "--quiet", f'labels."{PINNED}"==pinned').split()
    for image in set(spec.images).intersection(listed).difference(pinned):
        ctr(spec, "label", image, f"{PINNED}=pinned", f"{OWN_LABEL}=yes")
    generations = filter(None, (installed.last_healthy(layout, name) for name in installed.names(layout)))
    in_use = "".join(file.content for good in generations for file in good.files) if spec.images else ""
    for image in ctr(spec, "list", "--quiet", f'labels."{OWN_LABEL}"==yes').split():
        if image not in spec.images and json.dumps(image) not in in_use:
            ctr(spec, "label", image, f"{PINNED}=", f"{OWN_LABEL}=")
