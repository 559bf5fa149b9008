"""Makes and removes the directories of local-storage. What may be removed is known only from this host's records."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Sequence

from .._base import files, mounts, process
from .._base.errors import SlipwayError
from .._base.paths import Layout
from .._model import stored
from .._model.packaged import VolumeRecord

_NAME = re.compile(r"pvc-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
REMOVAL_SECONDS = 3600


def existing(layout: Layout) -> list[VolumeRecord]:
    paths = sorted(glob.glob(f"{glob.escape(layout.volume_records)}/*.json"))
    records = (stored.read_whole(VolumeRecord, path) for path in paths)
    return [record for record in records if record and os.path.isdir(record.path)]


def entries_to_keep(layout: Layout, volumes: Sequence[VolumeRecord]) -> set[str]:
    """The names in data-dir that a reset must spare. Whatever is in the default place is data, recorded or not."""
    data, storage = os.path.realpath(layout.data), layout.storage
    kept = [os.path.relpath(volume.path, data) for volume in volumes if mounts.below(volume.path, data)]
    if os.path.islink(storage) or os.path.ismount(storage) or (os.path.isdir(storage) and os.listdir(storage)):
        kept.append(os.path.basename(storage))
    if volumes:
        kept.append(os.path.basename(layout.volume_records))
    return {path.partition("/")[0] for path in kept}


def _record_path(layout: Layout, volume: VolumeRecord) -> str:
    if not _NAME.fullmatch(volume.name):
        raise SlipwayError(f"{volume.name!r} is not the name of a volume of local-storage.")
    return f"{layout.volume_records}/{volume.name}.json"


def _resolved(path: str) -> str:
    """The storage directory may be reached through links. A volume's own directory may not be one."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _unfinished(record: VolumeRecord) -> str:
    return os.path.join(os.path.dirname(record.path), f".new-{record.name}")


def make(layout: Layout, root: str, volume: VolumeRecord) -> None:
    """Once only: an empty directory in the place of a lost one would let the application start without its data."""
    record_path = _record_path(layout, volume)
    if os.path.dirname(volume.path) != root or not os.path.basename(volume.path).startswith(f"{volume.name}_"):
        raise SlipwayError(f"{volume.path} is not a volume's directory in {root}.")
    record = stored.read_whole(VolumeRecord, record_path)
    if record is None and not os.path.lexists(volume.path):
        # Only root may enter, as the directories inside are open to every user.
        files.make_directory(root, 0o700)
        record = VolumeRecord(volume.name, volume.claim, _resolved(volume.path))
        # The directory gets its name after the record is written. So a crash leaves none that looks foreign or lost.
        with contextlib.suppress(FileExistsError):
            os.mkdir(_unfinished(record))
        os.chmod(_unfinished(record), 0o777)
        files.sync_directory(root)
        stored.write(record_path, record)
    if record and os.path.isdir(_unfinished(record)):
        files.replace(_unfinished(record), record.path)
    if os.path.islink(volume.path) or not os.path.isdir(volume.path):
        raise SlipwayError(f"{volume.path} is missing or is not a directory, and is not made again.")


def remove(layout: Layout, volume: VolumeRecord) -> None:
    record_path, path = _record_path(layout, volume), _resolved(volume.path)
    record = stored.read_whole(VolumeRecord, record_path)
    if record is None and not os.path.lexists(path):
        return
    if record is None or record.path != path:
        raise SlipwayError(f"{volume.path} is not a directory that this node made, so it is left as it is.")
    if os.path.islink(path):
        raise SlipwayError(f"{path} has become a link, so it is left as it is. Remove the link.")
    mounted = [point for point in mounts.points() if point == path or mounts.below(point, path)]
    if mounted:
        raise SlipwayError(f"{mounted[0]} is a mount point, so {path} is left as it is. Unmount it.")
    process.run(["rm", "-rf", "--one-file-system", "--", path, _unfinished(record)], timeout=REMOVAL_SECONDS)
    files.remove(record_path)
