"""The files by which the CNI plugin and slipway-sync work together on NetworkPolicy."""

from __future__ import annotations

import contextlib
import glob
import ipaddress
import os
import socket
from collections.abc import Collection

from .._base import files, paths
from .._model.network_policy import Sandbox
from .._model.serialization import dump, load
from .._policy.config_maps import Published

SOCKET = "wake"
# In the place of a sandbox's ID, in a lease of the host-local plugin.
HOLDER = b"slipway-policy"
LEASES = f"{paths.IPAM}/slipway"


def stored(path: str) -> Published:
    found = files.read_whole_json(path, {})
    return Published(*(found.get(name, "") for name in Published._fields))


def store(path: str, published: Published) -> None:
    if published.version:
        files.write_json(path, published._asdict())
    else:
        files.remove(path)


def add_sandbox(sandbox: Sandbox, network_namespace: str) -> None:
    files.make_directory(paths.SANDBOXES, 0o700)
    files.write_json(f"{paths.SANDBOXES}/{sandbox.id}.json", {"sandbox": dump(sandbox), "netns": network_namespace})


def sandboxes() -> list[Sandbox]:
    """The oldest first. Those that have ended are forgotten here, so the plugin has nothing to do when one ends."""
    found = []
    for path in sorted(glob.glob(f"{glob.escape(paths.SANDBOXES)}/*.json"), key=os.path.getmtime):
        entry = files.read_whole_json(path, {})
        if os.path.exists(entry.get("netns", "")):
            found.append(load(Sandbox, entry["sandbox"]))
        else:
            files.remove(path)
    return found


def listen() -> socket.socket:
    files.make_directory(paths.SANDBOXES, 0o700)
    files.remove(f"{paths.SANDBOXES}/{SOCKET}")
    channel = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    channel.bind(f"{paths.SANDBOXES}/{SOCKET}")
    return channel


def wake() -> bool:
    """Returns whether the service is there."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        try:
            channel.sendto(b"", socket.MSG_DONTWAIT, f"{paths.SANDBOXES}/{SOCKET}")
        except BlockingIOError:
            return True
        except OSError:
            return False
    return True


def reserve(addresses: Collection[str]) -> None:
    """Keeps the host-local plugin from giving these to a new pod, and frees those that were reserved before."""
    for path in glob.glob(f"{glob.escape(LEASES)}/*"):
        if os.path.basename(path) not in addresses and files.read_bytes(path) == HOLDER:
            files.remove(path)
    for address in addresses:
        files.make_directory(LEASES)
        with contextlib.suppress(FileExistsError), open(f"{LEASES}/{ipaddress.ip_address(address)}", "xb") as lease:
            lease.write(HOLDER)
