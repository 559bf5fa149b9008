"""Runs a private module from sources in memory. The controller sends this file's text, and a call of `launch`."""

# ruff: noqa: E402
import sys

# Python puts the working directory first, and that is the login user's to write.
sys.path[:] = filter(None, sys.path)

import binascii
import importlib
import json
import os
import zlib
from importlib.machinery import ModuleSpec
from types import ModuleType

PACKAGES = ("slipway", "slipway.module_utils")


class Sources:
    """Finds and loads modules. Only those that are imported are compiled, and nothing is written."""

    def __init__(self, texts: "dict[str, str]") -> None:
        self._texts = {**dict.fromkeys(PACKAGES, ""), **texts}

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in self._texts:
            return None
        return ModuleSpec(name, self, is_package=name in PACKAGES)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self._texts[module.__name__], module.__name__, "exec"), vars(module))


def launch(packed: str) -> None:
    given = json.loads(zlib.decompress(binascii.a2b_base64(packed)))
    try:
        os.listdir(os.getcwd())
    except OSError:
        # Programs fail to start in a directory that is gone, or that root may not read.
        os.chdir("/")
    sys.meta_path.insert(0, Sources(given["sources"]))
    importlib.import_module("slipway.module_utils._module").launched.update(given["request"])
    exec(compile(given["module"], given["name"], "exec"), {"__name__": "__main__", "__package__": "slipway.modules"})
