"""The part of module_utils that some code needs, to be sent to a host with it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

DIRECTORY = Path(__file__).parents[2] / "module_utils"
# Python's parser would take longer than the call that the sources are for. A test compares the two.
_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def needed_by(*modules: str) -> dict[str, str]:
    """The text of these modules and of all that they import, by dotted name, such as `_base.files`."""
    found: dict[str, str] = {}
    pending = list(modules)
    while pending:
        name = pending.pop()
        if name not in found:
            found[name] = (DIRECTORY / f"{name.replace('.', '/')}.py").read_text(encoding="utf-8")
            pending += _imports(name, found[name])
    return found


def launcher(call: str) -> str:
    """A script that ends with this call of one of the launcher's functions."""
    return f"{(DIRECTORY / '_steps/launcher.py').read_text(encoding='utf-8')}\n{call}\n"


def _imports(module: str, text: str) -> Iterator[str]:
    for dots, target, names in _IMPORT.findall(text):
        parts = [*module.split(".")[: -len(dots)], *filter(None, target.split("."))]
        # module_utils holds packages, and they hold only modules. So one part is a package, and `names` its modules.
        if len(parts) == 1:
            yield from (f"{parts[0]}.{name.split()[0]}" for name in names.strip("()").split(",") if name.strip())
        else:
            yield ".".join(parts)
