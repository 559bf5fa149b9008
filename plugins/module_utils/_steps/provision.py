"""Makes a host ready for components: its record, packages, binaries, kernel and firewall. Starts nothing."""

from __future__ import annotations

import base64
import contextlib
import json
import os
from concurrent.futures import ThreadPoolExecutor, as_completed

from .._base import files, paths, stamps
from .._base.errors import SlipwayError
from .._base.http import Network, shown
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.progress import doing
from .._diagnosis import tools
from .._host import (
    apparmor,
    binaries,
    delivery,
    firewall,
    firewall_nodes,
    kernel,
    managed_files,
    network_manager,
    packages,
    selinux_labels,
    site_ca,
)
from .._model.component import File
from .._model.downloads import Download
from .._model.host_steps import Provision
from .._model.serialization import dump

PARALLEL = 4


def provision(spec: Provision, check_mode: bool) -> Outcome:
    layout, outcome = Layout(spec.record.data_dir), Outcome()
    downloads = [download for download in spec.downloads if binaries.absent(download)]
    crictl = [spec.crictl] if spec.crictl and binaries.absent(spec.crictl) and not tools.has_own("crictl") else []
    if not check_mode and (request := delivery.request([*downloads, *crictl], spec.delivered)):
        return request
    _fetch(spec, downloads, crictl, outcome, check_mode)
    if not check_mode:
        files.make_directory(layout.data, 0o711)
        kernel.load(spec.modules)
    wanted_files = [
        File(layout.record, json.dumps(dump(spec.record), indent=2, sort_keys=True) + "\n"),
        File(paths.POINTER, f"{layout.data}\n", 0o644),
        *spec.files,
    ]
    for file in wanted_files:
        managed_files.put(file, outcome, check_mode)
    if not check_mode:
        files.write(layout.record_copy, wanted_files[0].content)
    for path in sorted(stamps.recorded(layout, f"{spec.stamp}-files").keys() - {file.path for file in wanted_files}):
        outcome.change(f"remove {path}")
        if os.path.basename(path) == "hosts.toml":
            outcome.notices.append(f"No registry setting asks for {path} now, so this run removes it and its mirrors.")
        if not check_mode:
            _remove_with_empty_directory(path)
    _node_tool(spec.node_tool, outcome, check_mode)
    links = [path for path, target in spec.links.items() if _link(path, target, outcome, check_mode)]
    scripts = tools.put(spec.tools, outcome, check_mode)
    labels = selinux_labels.apply(spec.selinux, layout, outcome, check_mode) if spec.selinux else []
    kernel.apply(spec.sysctls, outcome, check_mode)
    rules = firewall.open_up(spec.firewall, outcome, check_mode) if spec.firewall else []
    if os.path.exists(layout.inner_ports):
        outcome.changes += firewall_nodes.open_to(layout, None, check_mode)
    if not check_mode:
        if spec.reserve_cni and not os.path.exists(paths.CNI_CONFIG):
            # containerd finds no plugin in it, so the node is not Ready until the real one is there.
            files.write(paths.CNI_CONFIG, json.dumps({"cniVersion": "1.0.0", "name": "slipway", "plugins": []}))
        apparmor.load()
        if spec.network_manager:
            network_manager.reload()
        for directory in spec.directories:
            files.make_directory(directory)
        if spec.log and not os.path.exists(spec.log):
            # Left to systemd, it would be readable by all.
            files.write(spec.log, "")
        stamps.leave(layout, f"{spec.stamp}-files", None, [file.path for file in spec.files])
        unchanged = [*(file.path for file in wanted_files), paths.NODE_TOOL, *map(kernel.setting_path, spec.sysctls)]
        unchanged += [layout.record_copy, *site_ca.installed()]
        # Others share /opt/cni/bin and may put their own build there, so a binary only has to exist.
        present = [path for download in spec.downloads for path in download.files.values()]
        present += [*links, *spec.directories, *(packages.locate(need) or "" for need in spec.packages)]
        present.append(stamps.path_of(layout, f"{spec.stamp}-files"))
        stamps.leave(layout, spec.stamp, spec.stamped(), [*unchanged, *rules, *labels, *scripts], present)
    return outcome


def _fetch(
    spec: Provision, downloads: list[Download], spare: list[Download], outcome: Outcome, check_mode: bool
) -> None:
    missing, network = packages.missing(spec.packages), Network(spec.env, spec.ca_certificates)
    if site_ca.installed() and not network.ca_certificates:
        outcome.notices.append("slipway_ca_certificates is no longer set, so this run removes the CAs that it added.")
    site_ca.trust(network.ca_certificates, outcome, check_mode)
    if missing:
        outcome.change(f"install {', '.join(missing)}")
    for each in downloads:
        outcome.change(f"copy {each.bundled}" if each.bundled else f"download {shown(each.url)}")
    if check_mode:
        return
    # Downloads over TLS must wait for the trust store.
    lacks_store = "certificates" in spec.packages and not packages.locate("certificates")
    if lacks_store and (spec.https or network.ca_certificates):
        with doing(f"installing {', '.join(missing)}"):
            site_ca.install_packages(spec.packages, spec.env, network.ca_certificates)

    def obtain(download: Download) -> None:
        if download.bundled:
            with delivery.verified(download, spec.delivered) as stream:
                binaries.install(stream, download.files, download.bundled)
        else:
            binaries.fetch(download, network)

    def obtain_if_there(download: Download) -> None:
        with contextlib.suppress(SlipwayError):
            obtain(download)

    def install() -> None:
        with doing(f"installing {', '.join(missing) or 'packages'}"):
            packages.install(spec.packages, spec.env)

    with ThreadPoolExecutor(PARALLEL + 1) as pool:
        jobs = [pool.submit(install)]
        jobs += [pool.submit(obtain, download) for download in downloads]
        jobs += [pool.submit(obtain_if_there, download) for download in spare]
        try:
            for job in as_completed(jobs):
                job.result()
        finally:
            for job in jobs:
                job.cancel()


def _node_tool(encoded: str, outcome: Outcome, check_mode: bool) -> None:
    content = base64.b64decode(encoded)
    if (files.read_bytes(paths.NODE_TOOL), files.mode_of(paths.NODE_TOOL)) != (content, 0o644):
        outcome.change(paths.NODE_TOOL)
        if not check_mode:
            files.write(paths.NODE_TOOL, content, 0o644)


def _link(path: str, target: str, outcome: Outcome, check_mode: bool) -> bool:
    """A program that the operator put there stays."""
    current = os.readlink(path) if os.path.islink(path) else None
    if os.path.exists(path) and not (current or "").startswith(paths.PROGRAMS):
        return False
    if current != target:
        outcome.change(f"link {path}")
        if not check_mode:
            files.link(path, target)
    return True


def _remove_with_empty_directory(path: str) -> None:
    files.remove(path)
    # containerd takes an empty directory of a registry to mean that it has no mirror, not even the default one.
    if (
        os.path.basename(path) == "hosts.toml"
        and os.path.isdir(os.path.dirname(path))
        and not os.listdir(os.path.dirname(path))
    ):
        os.rmdir(os.path.dirname(path))
