"""Whether a file is whole, as far as its own form shows. A missing file is not. Needs only the standard library."""

from __future__ import annotations

import json
import os
import re
import struct

from . import files

_PEM_BLOCK = re.compile(rb"-----BEGIN ([A-Z0-9 ]+)-----\s[A-Za-z0-9+/=\s]+-----END \1-----")
_ELF_64 = b"\x7fELF\x02\x01"
_BOLT_MAGIC = 0xED0CDAED
# A page's header, and in the meta page the magic, the page size and the number of pages in use.
_BOLT_META = struct.Struct("<16xI4xI28xQ")
# etcd allots this much to each file of its log beforehand.
WAL_SEGMENT = 64_000_000


def is_pem(data: bytes) -> bool:
    rest, blocks = _PEM_BLOCK.subn(b"", data)
    return blocks > 0 and not re.search(rb"^-", rest, re.MULTILINE)


def is_json(data: bytes) -> bool:
    try:
        return isinstance(json.loads(data), (dict, list))
    except (ValueError, RecursionError):
        return False


def is_key(name: str, data: bytes) -> bool:
    """One of the keys that servers share. An operator may have rewritten encryption.json as YAML."""
    if not name.endswith(".json"):
        return is_pem(data)
    return is_json(data) if data.lstrip().startswith(b"{") else b"EncryptionConfiguration" in data


def pem_file(path: str) -> bool:
    return is_pem(files.read_bytes(path) or b"")


def json_file(path: str) -> bool:
    return is_json(files.read_bytes(path) or b"")


def line_file(path: str) -> bool:
    return (files.read_bytes(path) or b"").endswith(b"\n")


def kubeconfig(path: str) -> bool:
    """Slipway writes JSON, and kubectl rewrites that as YAML, which has no end to look for."""
    data = files.read_bytes(path) or b""
    return is_json(data) if data.startswith(b"{") else bool(data)


def key_file(path: str) -> bool:
    return is_key(path, files.read_bytes(path) or b"")


def certificate_with_key(path: str) -> bool:
    data = files.read_bytes(path) or b""
    return is_pem(data) and b"CERTIFICATE-----" in data and b"PRIVATE KEY-----" in data


def program(path: str) -> bool:
    """An ELF file says how long it is. Of a script, only emptiness shows."""
    head, size = _head(path, 4096)
    if not head.startswith(_ELF_64):
        return not _ELF_64.startswith(head)
    try:
        segments_at, sections_at, width, segments, section_width, sections = struct.unpack_from("<QQ6x4H", head, 32)
    except struct.error:
        return False
    places = range(segments_at, min(segments_at + width * segments, len(head) - width + 1), width or 1)
    ends = [sum(struct.unpack_from("<8xQ16xQ", head, place)) for place in places]
    return size >= max(segments_at + width * segments, sections_at + section_width * sections, *ends)


def etcd_database(path: str) -> bool:
    """Only its length is judged. Other damage is for etcd to find."""
    head, size = _head(path, _BOLT_META.size)
    if len(head) < _BOLT_META.size:
        return False
    magic, page_size, pages = _BOLT_META.unpack(head)
    # A running etcd goes on writing to a file that was emptied, and leaves a hole at its start.
    return bool(size >= page_size * pages) if magic == _BOLT_MAGIC else any(head)


def etcd_log(path: str) -> bool:
    """A short file proves nothing by itself, since etcd shortens the last one when it repairs a torn write."""
    head, size = _head(path, 8)
    if len(head) < 8 or not any(head):
        return False
    if size >= WAL_SEGMENT:
        return True
    directory, name = os.path.split(path)
    if any(other.endswith(".wal") and other > name for other in os.listdir(directory)):
        return False
    # A running etcd goes on writing where it was. At its next start it would take the gap for the end of the log.
    content, end = files.read_bytes(path) or b"", 0
    while length := int.from_bytes(content[end : end + 8], "little"):
        end += 8 + (length & (1 << 56) - 1) + (length >> 56 & 7)
    return not content[end:].strip(b"\0")


def etcd_snap(path: str) -> bool:
    """A checksum and then the rest, with its length in front. Both numbers take a byte for each seven bits."""
    head, size = _head(path, 32)
    found = re.match(rb"\x08[\x80-\xff]*[\x00-\x7f]\x12([\x80-\xff]*[\x00-\x7f])", head)
    if not found:
        return False
    return size >= found.end() + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(found[1]))


def _head(path: str, count: int) -> tuple[bytes, int]:
    """The size is read last, since etcd grows its file before it says so in the head."""
    try:
        with open(path, "rb") as stream:
            return stream.read(count), os.fstat(stream.fileno()).st_size
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return b"", 0
