"""Builds the node tool: the module_utils that units run, as a zipapp whose bytes depend on its sources alone."""

from __future__ import annotations

import io
import zipfile

from . import _sources

ENTRY = "_node_tool"
MAIN = f"from slipway.{ENTRY} import main\n\nmain()\n"


def build() -> bytes:
    files = {"__main__.py": MAIN, "slipway/__init__.py": ""}
    files.update({f"slipway/{name}.py": text for name, text in _sources.imported_by(f"from . import {ENTRY}").items()})
    buffer = io.BytesIO()
    # Not compressed, because zlib's output differs between builds.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
        for path in sorted(files):
            archive.writestr(zipfile.ZipInfo(path), files[path])
    return buffer.getvalue()
