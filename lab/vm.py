"""A host as qemu sees it: a kernel of its own, on emulated processors."""

from __future__ import annotations

from pathlib import Path

from . import kinds, network
from .layout import Host
from .system import remove_tree, run

# Within the emulator's tree, whose libraries are newer than the machine's may be.
_LIBRARIES = "usr/lib/x86_64-linux-gnu"
_QEMU = (
    *(f"{_LIBRARIES}/ld-linux-x86-64.so.2", "--library-path", _LIBRARIES, "usr/bin/qemu-system-x86_64"),
    *("-L", "usr/share/qemu", "-L", "usr/share/seabios", "-no-user-config", "-nodefaults"),
)
_DISK_SIZE = "8G"
_MEMORY = "3G"
# Guards against speculative execution only slow an emulated processor down.
_KERNEL_ARGUMENTS = "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off"

# The image is named by the working directory, since its path may hold characters that mount options cannot.
_PACK = 'mount -t overlay -o "lowerdir=$1:." overlay "$2" && mke2fs -q -t ext4 -d "$2" "$3" "$4"'


def _disk_file(host: Host) -> Path:
    return host.disk / "root.ext4"


def pack_disk(host: Host, layer: Path) -> None:
    """Makes a file system of the image, with the host's own files on top."""
    merged = host.disk / "merged"
    merged.mkdir()
    private = ("env", f"--chdir={kinds.image(host)}", "unshare", "--mount")
    run(*private, "sh", "-c", _PACK, "sh", layer, merged, _disk_file(host), _DISK_SIZE)
    remove_tree(layer)


def command(host: Host) -> list[str | Path]:
    """Its output is the console. A reboot resets the machine within this process, and a poweroff ends it."""
    image = kinds.image(host)
    added = host.kernel_arguments.read_text() if host.kernel_arguments.exists() else ""
    options: dict[str, str | Path] = {
        "-machine": "q35",
        "-accel": "tcg,thread=multi",
        "-smp": "2",
        "-m": _MEMORY,
        "-display": "none",
        "-serial": "stdio",
        "-kernel": image / "vmlinuz",
        "-initrd": image / "initrd.img",
        "-append": f"{_KERNEL_ARGUMENTS} {added}",
        "-drive": f"file={_disk_file(host)},format=raw,if=virtio,cache=unsafe",
        "-netdev": f"tap,id=lab,ifname={network.tap(host)},script=no,downscript=no",
        "-device": f"virtio-net-pci,netdev=lab,mac={network.mac(0, host.number)},romfile=",
    }
    words = [word for pair in options.items() for word in pair]
    return ["env", f"--chdir={kinds.emulator(host)}", *_QEMU, "-device", "virtio-rng-pci", *words]
