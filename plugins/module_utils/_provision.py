"""Makes a host ready for components: its record, packages, binaries, kernel and firewall. Starts nothing."""

from __future__ import annotations

import base64
import json
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from . import (
    _binaries,
    _delivery,
    _files,
    _firewall,
    _kernel,
    _layout,
    _network_manager,
    _packages,
    _selinux_labels,
    _site_ca,
    _stamps,
)
from ._component import File
from ._http import Network, shown
from ._layout import Layout
from ._outcome import Outcome
from ._progress import doing

STAMP = "provision"
PARALLEL = 4


def provision(spec: dict[str, Any], check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec["record"]["data_dir"]), Outcome()
    delivered = spec.pop(_delivery.DELIVERED, {})
    downloads = [download for download in spec["downloads"] if _binaries.absent(download)]
    if not check_mode and (request := _delivery.request(downloads, delivered)):
        return request
    _fetch(spec, downloads, delivered, outcome, check_mode)
    if not check_mode:
        _files.make_directory(layout.data, 0o711)
        _kernel.load(spec["modules"])
    files = [
        File(layout.record, json.dumps(spec["record"], indent=2, sort_keys=True) + "\n"),
        File(_layout.POINTER, f"{layout.data}\n", 0o644),
        *(File(**file) for file in spec["files"]),
    ]
    for file in files:
        file.put(outcome, check_mode)
    for path in sorted(_stamps.recorded(layout, f"{STAMP}-files").keys() - {file.path for file in files}):
        outcome.change(f"remove {path}")
        if not check_mode:
            _remove_with_empty_directory(path)
    _node_tool(spec.pop("node_tool"), outcome, check_mode)
    links = [path for path, target in spec["links"].items() if _link(path, target, outcome, check_mode)]
    labels = _selinux_labels.apply(spec["selinux"], layout, outcome, check_mode) if spec.get("selinux") else []
    _kernel.apply(spec["sysctls"], outcome, check_mode)
    rules = _firewall.open_up(spec["firewall"], outcome, check_mode) if spec["firewall"] else []
    if not check_mode:
        if spec.get("network_manager"):
            _network_manager.reload()
        for directory in spec["directories"]:
            _files.make_directory(directory)
        if spec["log"] and not os.path.exists(spec["log"]):
            # Left to systemd, it would be readable by all.
            _files.write(spec["log"], "")
        _stamps.leave(layout, f"{STAMP}-files", None, [file["path"] for file in spec["files"]])
        unchanged = [*(file.path for file in files), _layout.NODE_TOOL, *map(_kernel.setting_path, spec["sysctls"])]
        unchanged += _site_ca.installed()
        # Others share /opt/cni/bin and may put their own build there, so a binary only has to exist.
        present = [path for download in spec["downloads"] for path in download["files"].values()]
        present += [*links, *spec["directories"], *(_packages.locate(need) or "" for need in spec["packages"])]
        _stamps.leave(layout, STAMP, spec, [*unchanged, *rules, *labels], present)
    return outcome


def _fetch(
    spec: dict[str, Any], downloads: list[dict[str, Any]], delivered: dict[str, str], outcome: Outcome, check_mode: bool
) -> None:
    packages, network = _packages.missing(spec["packages"]), Network(spec["env"], spec.get("ca_certificates", ()))
    _site_ca.trust(network.ca_certificates, outcome, check_mode)
    if packages:
        outcome.change(f"install {', '.join(packages)}")
    for each in downloads:
        outcome.change(f"copy {each['bundled']}" if "bundled" in each else f"download {shown(each['url'])}")
    if check_mode:
        return
    # Downloads over TLS must wait for the trust store.
    lacks_store = "certificates" in spec["packages"] and not _packages.locate("certificates")
    if lacks_store and (spec["https"] or network.ca_certificates):
        with doing(f"installing {', '.join(packages)}"):
            _site_ca.install_packages(spec["packages"], spec["env"], network.ca_certificates)

    def obtain(download: dict[str, Any]) -> None:
        if "bundled" in download:
            with _delivery.verified(download, delivered) as stream:
                _binaries.install(stream, download["files"], download["bundled"])
        else:
            _binaries.fetch(download, network)

    def install() -> None:
        with doing(f"installing {', '.join(packages) or 'packages'}"):
            _packages.install(spec["packages"], spec["env"])

    with ThreadPoolExecutor(PARALLEL + 1) as pool:
        jobs = [pool.submit(install)]
        jobs += [pool.submit(obtain, download) for download in downloads]
        try:
            for job in as_completed(jobs):
                job.result()
        finally:
            for job in jobs:
                job.cancel()


def _node_tool(encoded: str, outcome: Outcome, check_mode: bool) -> None:
    content = base64.b64decode(encoded)
    if (_files.read_bytes(_layout.NODE_TOOL), _files.mode_of(_layout.NODE_TOOL)) != (content, 0o644):
        outcome.change(_layout.NODE_TOOL)
        if not check_mode:
            _files.write(_layout.NODE_TOOL, content, 0o644)


def _link(path: str, target: str, outcome: Outcome, check_mode: bool) -> bool:
    """A program that the operator put there stays."""
    current = os.readlink(path) if os.path.islink(path) else None
    if os.path.exists(path) and not (current or "").startswith(_layout.PROGRAMS):
        return False
    if current != target:
        outcome.change(f"link {path}")
        if not check_mode:
            _files.link(path, target)
    return True


def _remove_with_empty_directory(path: str) -> None:
    _files.remove(path)
    # containerd takes an empty directory of a registry to mean that it has no mirror, not even the default one.
    if (
        os.path.basename(path) == "hosts.toml"
        and os.path.isdir(os.path.dirname(path))
        and not os.listdir(os.path.dirname(path))
    ):
        os.rmdir(os.path.dirname(path))
