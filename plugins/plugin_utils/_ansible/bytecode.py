"""Has Python's own loader import Slipway's private modules on the controller.

Ansible's loader for collections keeps no bytecode, so each run would compile some hundreds of modules again.
"""

from __future__ import annotations

import gc
import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

from ansible.utils.collection_loader import AnsibleCollectionConfig

from ...module_utils._steps.launcher import ALLOCATIONS_BETWEEN_COLLECTIONS

PLUGINS = Path(__file__).parents[2]
PREFIX = f"{__name__.partition('.plugin_utils.')[0]}."
PRIVATE = (f"{PREFIX}plugin_utils._", f"{PREFIX}module_utils._")


class Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Packages stay with Ansible, which reads their files through its own loader when it builds a module."""
        if not name.startswith(PRIVATE):
            return None
        file = PLUGINS / f"{name.removeprefix(PREFIX).replace('.', '/')}.py"
        return spec_from_file_location(name, file) if file.is_file() else None


def keep() -> None:
    """Also has Python search for garbage less often, as on the hosts."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    # Just ahead of Ansible's finder, so that a tool which watches imports stays first.
    ansibles = AnsibleCollectionConfig.collection_finder
    if ansibles in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(ansibles), Finder())
