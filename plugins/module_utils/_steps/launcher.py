"""Runs Slipway's code from sources that are not files on the host.

The controller sends this file's text and a call of `launch`, as one script. In node.pyz it ends with `run_tool`.
"""

# ruff: noqa: E402
import sys

# Python puts the working directory first on the path, and the login user can write there.
sys.path[:] = filter(None, sys.path)

import binascii
import contextlib
import gc
import importlib.util
import json
import marshal
import os
import zlib
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType

# This file must run on Python 3.6, to be able to say so.
OLD_PYTHON = "Python 3.9 or later is needed. Install it and set ansible_python_interpreter."
# In paths.RUN, so a reboot or a reset empties it, and a fresh host has no place for it.
BYTECODE = "/run/slipway/__pycache__"
# Python's default of some hundreds has it search for garbage again and again while modules load.
ALLOCATIONS_BETWEEN_COLLECTIONS = 20000


class Sources:
    """Finds and loads the package `slipway`. It holds packages, and they hold only modules."""

    def __init__(self, read: "Callable[[str], str]", keep: bool) -> None:
        """`read` takes a name such as `_base.files`. With `keep`, compiled modules are saved for the next process."""
        self._read, self._keep = read, keep

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name.partition(".")[0] != "slipway":
            return None
        return ModuleSpec(name, self, is_package=name.count(".") < 2)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if not hasattr(module, "__path__"):
            exec(self._code(module.__name__), vars(module))

    def get_source(self, name: str) -> str:
        return self._read(name.partition(".")[2])

    def _code(self, name: str) -> CodeType:
        """Compiling is a quarter of a step's CPU time. Saved code counts only for the very same text and Python."""
        text, path = self.get_source(name), f"{BYTECODE}/{name}"
        key = importlib.util.source_hash(text.encode())
        with contextlib.suppress(OSError, EOFError, ValueError), open(path, "rb") as saved:
            if saved.read(len(key)) == key:
                return marshal.loads(saved.read())
        code = compile(text, name, "exec")
        if self._keep:
            _save(path, key + marshal.dumps(code))
        return code


def _save(path: str, content: bytes) -> None:
    """A failure costs only time."""
    unfinished = f"{path}.{os.getpid()}"
    with contextlib.suppress(OSError):
        os.mkdir(BYTECODE, 0o700)
    with contextlib.suppress(OSError):
        with open(unfinished, "wb") as stream:
            stream.write(content)
        os.replace(unfinished, path)
    with contextlib.suppress(OSError):
        os.unlink(unfinished)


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
    check_mode = given["arguments"][-1]
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    sys.meta_path.insert(0, Sources(given["sources"].__getitem__, keep=not check_mode))
    return json.dumps({"slipway_answer": importlib.import_module("slipway._steps.serve").serve(*given["arguments"])})


def launch(packed: str) -> None:
    sys.stdout.write(f"{answer(packed)}\n")


def run_tool(read_file: "Callable[[str], bytes]", entry: str) -> None:
    """Python's own import from a zip file would compile each module twice, at every start of a unit."""
    sources = Sources(lambda name: read_file(f"slipway/{name.replace('.', '/')}.py").decode(), keep=True)
    sys.meta_path.insert(0, sources)
    importlib.import_module(f"slipway.{entry}").main()
