"""What a server gets for addons before they are applied: manifests from URLs, and Helm."""

from __future__ import annotations

import base64
import contextlib
import os
import platform
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from .._base import files, paths
from .._base.errors import SlipwayError
from .._base.http import Network, shown
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._host import binaries, delivery, helm_versions
from .._model import stored
from .._model.addon_steps import ApplyAddons, FetchManifests, InstallHelm, ReadServer
from .._model.downloads import Download
from .._model.record import NodeRecord
from .._model.serialization import dump

PARALLEL = 4


def read_server(spec: ReadServer, check_mode: bool) -> Outcome:
    """What the module `addon` needs, which runs without a survey."""
    # Imported late, as the step that applies the addons would pay for it in every run.
    from .._model.survey import Survey

    if os.geteuid() != 0:
        raise SlipwayError("The cluster's keys are root's. Set `become: true`.")
    data_dir = (files.read_text(paths.POINTER) or "").strip()
    record = stored.read(NodeRecord, Layout(data_dir).record) if data_dir else None
    if not (record and record.access):
        raise SlipwayError("This host is not a server of a cluster. Run the task on one, or delegate it to one.")
    found = Survey(architecture=platform.machine(), record=record, helm=helm_versions.installed())
    return Outcome(output=dump(found))


def fetch(spec: FetchManifests, check_mode: bool) -> Outcome:
    """One URL's failure does not hide another's."""
    network = Network(spec.env, spec.ca_certificates)

    def answer(url: str) -> dict[str, str]:
        try:
            return {"data": base64.b64encode(binaries.read_url(url, spec.limit, network)).decode()}
        except SlipwayError as error:
            return {"error": str(error)}

    with ThreadPoolExecutor(PARALLEL) as pool:
        return Outcome(output={"answers": list(pool.map(answer, spec.urls))})


def install_helm(spec: InstallHelm, check_mode: bool) -> Outcome:
    download, delivered, outcome = spec.download, spec.delivered, Outcome()
    if not binaries.absent(download):
        return outcome
    outcome.change(f"copy {download.bundled}" if download.bundled else f"download {shown(download.url)}")
    if check_mode:
        return outcome
    if request := delivery.request([download], delivered):
        return request
    _install(download, spec)
    return outcome


@contextlib.contextmanager
def temporary_helm(download: Download, spec: ApplyAddons) -> Iterator[str]:
    """Its path. It is beside the other programs, as hardened hosts run none from /tmp."""
    with tempfile.TemporaryDirectory(prefix=".slipway-", dir=paths.PROGRAMS) as scratch:
        _install(replace(download, files=dict.fromkeys(download.files, f"{scratch}/helm")), spec)
        yield f"{scratch}/helm"


def _install(download: Download, spec: InstallHelm | ApplyAddons) -> None:
    if download.bundled:
        with delivery.verified(download, spec.delivered) as stream:
            binaries.install(stream, download.files, download.bundled)
    else:
        binaries.fetch(download, Network(spec.env, spec.ca_certificates))
