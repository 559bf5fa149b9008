"""Which versions of Helm a server has."""

from __future__ import annotations

import glob
import os

from .._base.paths import program


def installed() -> list[str]:
    paths = (path for path in glob.glob(program("helm", "*", "helm")) if os.access(path, os.X_OK))
    return sorted(os.path.basename(os.path.dirname(path)) for path in paths)
