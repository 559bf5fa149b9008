"""The database of an etcd that is stopped, as far as the rescue of a survivor needs it. The format is bbolt's."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Iterable, Iterator
from typing import IO

from .._base.errors import SlipwayError

MAGIC = 0xED0CDAED
BRANCH, LEAF = 1, 2
LARGEST_PAGE = 1 << 20
# A page's flags, its number of elements, and the number of further pages that it takes.
_PAGE = struct.Struct("<8xHHI")
# After that, in each of the first two pages: the magic, the page size, the root bucket's page and the transaction.
_META = struct.Struct("<16xI4xI4xQ24xQ")
# In a leaf: how far it is from the element to its key, and the sizes of key and value.
_ELEMENT = struct.Struct("<4xIII")
# In a branch: the page below.
_CHILD = struct.Struct("<8xQ")
# A bucket's page. If that is 0, the page follows at once.
_BUCKET = struct.Struct("<Q8x")


def applied_index(path: str) -> int:
    """The last entry of the log that the database holds. 0 if it does not say."""
    with open(path, "rb") as stream:
        try:
            size, root = _newest_root(stream)
            bucket = _value(_leaves(stream, size, root), b"meta")
            (number,) = _BUCKET.unpack_from(bucket)
            leaves = _leaves(stream, size, number) if number else [bucket[_BUCKET.size :]]
            return int.from_bytes(_value(leaves, b"consistent_index"), "big")
        except (struct.error, KeyError, ValueError, OverflowError, OSError):
            return 0


def copy_as_snapshot(path: str, target: str) -> None:
    """What `etcdctl snapshot save` would have given: the database, and then its SHA-256."""
    digest = hashlib.sha256()
    with open(path, "rb") as source, open(target, "xb") as stream:
        while piece := source.read(1 << 20):
            digest.update(piece)
            stream.write(piece)
        if stream.tell() % 512:
            raise SlipwayError(f"{path} is cut short. Restore a snapshot instead.")
        stream.write(digest.digest())


def _newest_root(stream: IO[bytes]) -> tuple[int, int]:
    """The page size, and the page of the root bucket as the last transaction left it."""
    first = _META.unpack(stream.read(_META.size))
    stream.seek(first[1])
    metas = [meta for meta in (first, _META.unpack(stream.read(_META.size))) if meta[0] == MAGIC]
    __, size, root, __ = max(metas, key=lambda meta: meta[3])
    return size, root


def _leaves(stream: IO[bytes], size: int, number: int, depth: int = 2) -> Iterator[bytes]:
    """Only for the two buckets that are read here, which are small."""
    stream.seek(number * size)
    head = stream.read(_PAGE.size)
    flags, count, further = _PAGE.unpack(head)
    page = head + stream.read(min((further + 1) * size, LARGEST_PAGE))
    if flags == LEAF:
        yield page
    elif flags == BRANCH and depth:
        for index in range(count):
            (child,) = _CHILD.unpack_from(page, _PAGE.size + index * _CHILD.size)
            yield from _leaves(stream, size, child, depth - 1)


def _value(leaves: Iterable[bytes], key: bytes) -> bytes:
    return {name: value for leaf in leaves for name, value in _items(leaf)}[key]


def _items(page: bytes) -> Iterator[tuple[bytes, bytes]]:
    __, count, __ = _PAGE.unpack_from(page)
    for place in range(_PAGE.size, _PAGE.size + count * _ELEMENT.size, _ELEMENT.size):
        offset, key_size, value_size = _ELEMENT.unpack_from(page, place)
        value = place + offset + key_size
        yield page[place + offset : value], page[value : value + value_size]
