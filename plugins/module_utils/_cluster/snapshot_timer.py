"""What the scheduled snapshots of a server are set to, without the secrets that are stored beside it."""

from __future__ import annotations

from .._base.errors import SlipwayError
from .._base.paths import Layout
from .._model import stored
from .._model.backup_steps import SnapshotSettings, s3_address
from .._model.survey import SnapshotTimer


def read(layout: Layout) -> SnapshotTimer | None:
    """None if the file is missing or damaged. The run then writes it anew."""
    try:
        settings = stored.read(SnapshotSettings, layout.config("snapshot.json"))
        if settings is None:
            return None
        bucket, kept = (s3_address(settings.s3), settings.s3["retention"]) if settings.s3 else ("", 0)
        return SnapshotTimer(settings.directory, int(settings.retention), bucket, int(kept))
    except (SlipwayError, KeyError, TypeError, ValueError):
        return None
