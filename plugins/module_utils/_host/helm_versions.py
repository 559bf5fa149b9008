"""Which versions of Helm a server has."""

from __future__ import annotations

import glob
import os

from .._base import wholeness
from .._base.paths import program


def installed() -> list[str]:
    paths = filter(wholeness.program, glob.glob(program("helm", "*", "helm")))
    return sorted(os.path.basename(os.path.dirname(path)) for path in paths if os.access(path, os.X_OK))
