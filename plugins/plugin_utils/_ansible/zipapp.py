"""Builds node.pyz: the code that units run, as a zipapp whose bytes depend on its sources alone."""

from __future__ import annotations

import io
import zipfile

from . import sources

ENTRY = "_services.main"


def build() -> bytes:
    files = {"__main__.py": sources.launcher(f"run_tool(__loader__.get_data, {ENTRY!r})"), "slipway/__init__.py": ""}
    for name, text in sources.needed_by(ENTRY).items():
        package, module = name.split(".")
        files.update({f"slipway/{package}/__init__.py": "", f"slipway/{package}/{module}.py": text})
    buffer = io.BytesIO()
    # Not compressed, because zlib's output differs between builds.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
        for path in sorted(files):
            archive.writestr(zipfile.ZipInfo(path), files[path])
    return buffer.getvalue()
