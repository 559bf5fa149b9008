"""What a server gets for addons before they are applied: manifests from URLs, and Helm."""

from __future__ import annotations

import base64
import os
import platform
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import _binaries, _delivery, _files, _helm_versions, _layout
from ._errors import SlipwayError
from ._http import Network, shown
from ._layout import Layout
from ._outcome import Outcome

PARALLEL = 4


def look(spec: dict[str, Any], check_mode: bool) -> Outcome:
    """What the module `addon` needs, which runs without a survey."""
    if os.geteuid() != 0:
        raise SlipwayError("The cluster's keys are root's. Set `become: true`.")
    data_dir = (_files.read_text(_layout.POINTER) or "").strip()
    record = _files.read_json(Layout(data_dir).record, {}) if data_dir else {}
    if "access" not in record:
        raise SlipwayError("This host is not a server of a cluster. Run the task on one, or delegate it to one.")
    machine = {"architecture": platform.machine(), "glibc": platform.libc_ver()[1]}
    return Outcome(output={"record": record, "helm": _helm_versions.installed(), **machine})


def fetch(spec: dict[str, Any], check_mode: bool) -> Outcome:
    """One URL's failure does not hide another's."""
    network = Network(spec["env"], spec["ca_certificates"])

    def answer(url: str) -> dict[str, str]:
        try:
            return {"data": base64.b64encode(_binaries.read_url(url, spec["limit"], network)).decode()}
        except SlipwayError as error:
            return {"error": str(error)}

    with ThreadPoolExecutor(PARALLEL) as pool:
        return Outcome(output={"answers": list(pool.map(answer, spec["urls"]))})


def install_helm(spec: dict[str, Any], check_mode: bool) -> Outcome:
    download, delivered, outcome = spec["download"], spec.get(_delivery.DELIVERED, {}), Outcome()
    if not _binaries.absent(download):
        return outcome
    outcome.change(f"copy {download['bundled']}" if "bundled" in download else f"download {shown(download['url'])}")
    if check_mode:
        return outcome
    if request := _delivery.request([download], delivered):
        return request
    if "bundled" in download:
        with _delivery.verified(download, delivered) as stream:
            _binaries.install(stream, download["files"], download["bundled"])
    else:
        _binaries.fetch(download, Network(spec["env"], spec.get("ca_certificates", ())))
    return outcome
