"""Turns off the tunnel's checksum offload over network cards that then lose its packets."""

from __future__ import annotations

import array
import fcntl
import glob
import os
import socket
import struct

FAULTY_DRIVERS = ("vmxnet3",)
LINKS = "/sys/class/net"
_SIOCETHTOOL, _GET_TX_CHECKSUM, _SET_TX_CHECKSUM = 0x8946, 0x16, 0x17


def is_faulty(interface: str) -> bool:
    """Also for a bond or VLAN on such a card."""
    path = f"{LINKS}/{interface}"
    lower = [link.rpartition("/lower_")[2] for link in glob.glob(f"{glob.escape(path)}/lower_*")]
    return os.path.basename(os.path.realpath(f"{path}/device/driver")) in FAULTY_DRIVERS or any(map(is_faulty, lower))


def turn_off(device: str) -> list[str]:
    """As `ethtool --offload DEVICE tx off`, which hosts need not have."""
    if not _ethtool(device, _GET_TX_CHECKSUM):
        return []
    _ethtool(device, _SET_TX_CHECKSUM)
    return [f"turned off the checksum offload of {device}"]


def _ethtool(device: str, command: int) -> int:
    value = array.array("I", [command, 0])
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SIOCETHTOOL, struct.pack("16sP16x", device.encode(), value.buffer_info()[0]))
    return value[1]
