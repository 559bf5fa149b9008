"""Runs a step from sources in memory. The controller sends this file's text and a call of `launch`, as one script."""

# ruff: noqa: E402
import sys

# Python puts the working directory first on the path, and the login user can write there.
sys.path[:] = filter(None, sys.path)

import binascii
import importlib
import json
import os
import zlib
from importlib.machinery import ModuleSpec
from types import ModuleType

# This file must run on Python 3.6, to be able to say so.
OLD_PYTHON = "Python 3.9 or later is needed. Install it and set ansible_python_interpreter."


class Sources:
    """Finds and loads modules. Only those that are imported are compiled, and nothing is written."""

    def __init__(self, texts: "dict[str, str]") -> None:
        self._packages = {"slipway", *(name.rpartition(".")[0] for name in texts)}
        self._texts = {**dict.fromkeys(self._packages, ""), **texts}

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in self._texts:
            return None
        return ModuleSpec(name, self, is_package=name in self._packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self._texts[module.__name__], module.__name__, "exec"), vars(module))


def answer(packed: str) -> str:
    """The step's answer, as JSON. `packed` holds the sources and the arguments of `serve`."""
    if sys.version_info < (3, 9):  # noqa: UP036
        return json.dumps({"slipway_answer": {"error": OLD_PYTHON}})
    given = json.loads(zlib.decompress(binascii.a2b_base64(packed)))
    try:
        os.listdir(os.getcwd())
    except OSError:
        # Programs fail to start in a directory that is gone, or that root may not read.
        os.chdir("/")
    sys.meta_path.insert(0, Sources({f"slipway.{name}": text for name, text in given["sources"].items()}))
    return json.dumps({"slipway_answer": importlib.import_module("slipway._steps.serve").serve(*given["arguments"])})


def launch(packed: str) -> None:
    sys.stdout.write(f"{answer(packed)}\n")
