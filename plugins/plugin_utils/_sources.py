"""The part of module_utils that some code needs, to be sent to a host with it."""

from __future__ import annotations

import re
from pathlib import Path

DIRECTORY = Path(__file__).parent.parent / "module_utils"
# Not Python's parser, which would take longer than the call that the sources are for.
_IMPORT = re.compile(r"^ *from \.(?:\.module_utils\.?)?(\w*) import (\([^)]*\)|.*)", re.MULTILINE)


def imported_by(code: str) -> dict[str, str]:
    """The text of each file that `code` imports, directly or not, by module name."""
    found: dict[str, str] = {}
    pending = [code]
    while pending:
        for module, names in _IMPORT.findall(pending.pop()):
            for name in {module} if module else set(re.findall(r"\b_\w+", names)):
                if name not in found:
                    found[name] = (DIRECTORY / f"{name}.py").read_text(encoding="utf-8")
                    pending.append(found[name])
    return found
