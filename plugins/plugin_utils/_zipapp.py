"""Builds the node tool: the module_utils that units run, as a zipapp whose bytes depend on its sources alone."""

from __future__ import annotations

import ast
import io
import zipfile
from pathlib import Path

SOURCES = Path(__file__).parent.parent / "module_utils"
ENTRY = "_node_tool"
MAIN = f"from slipway.{ENTRY} import main\n\nmain()\n"


def build() -> bytes:
    files = {"__main__.py": MAIN, "slipway/__init__.py": ""}
    pending = [ENTRY]
    while pending:
        name = pending.pop()
        if f"slipway/{name}.py" not in files:
            source = files[f"slipway/{name}.py"] = (SOURCES / f"{name}.py").read_text(encoding="utf-8")
            for statement in ast.walk(ast.parse(source)):
                if isinstance(statement, ast.ImportFrom) and statement.level:
                    pending += [statement.module] if statement.module else [alias.name for alias in statement.names]
    buffer = io.BytesIO()
    # Not compressed, because zlib's output differs between builds.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
        for path in sorted(files):
            archive.writestr(zipfile.ZipInfo(path), files[path])
    return buffer.getvalue()
