"""Commands, locks, waits and background processes."""

from __future__ import annotations

import ctypes
import fcntl
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_HIDDEN_PROXIES = "SLIPWAY_LAB_PROXIES"


class LabError(Exception):
    """A failure whose message is all that the user needs."""


def say(message: str) -> None:
    print(f"lab: {message}", file=sys.stderr, flush=True)


def run(*argv: str | Path, stdin: str = "") -> str:
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise LabError(f"`{shlex.join(map(str, argv))}` failed:\n{done.stderr.strip() or done.stdout.strip()}")
    return done.stdout


def succeeds(*argv: str | Path) -> bool:
    return subprocess.run(argv, input=b"", capture_output=True).returncode == 0


def libc(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def write(path: Path, content: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    path.chmod(mode)


def remove_tree(path: Path) -> None:
    run("rm", "-rf", "--one-file-system", path)


def tail(log: Path, lines: int = 20) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-lines:]) if log.exists() else ""


def wait_until(condition: Callable[[], bool], seconds: float, pause: float = 0.05) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("waiting for another lab command")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def hide_proxies() -> None:
    """The machine's proxies cannot be reached from the lab. Builds get them back from `with_proxies`."""
    proxies = {name: os.environ.pop(name) for name in list(os.environ) if name.lower().endswith("_proxy")}
    os.environ.setdefault(_HIDDEN_PROXIES, json.dumps(proxies))


def with_proxies() -> dict[str, str]:
    return {**os.environ, **json.loads(os.environ.get(_HIDDEN_PROXIES, "{}"))}


def python_module(name: str, *arguments: str) -> list[str]:
    """The command line that runs a module of this package."""
    checkout = str(Path(__file__).resolve().parent.parent)
    return ["env", f"PYTHONPATH={checkout}", sys.executable, "-B", "-m", f"lab.{name}", *arguments]


def _identity(pid: int) -> str | None:
    """Tells a live process from any later one with the same pid."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    state, started = fields[0], fields[19]
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return None if state == "Z" else f"{pid} {started} {boot}"


class Daemon:
    """A background process, known by a record on disk so that any later command can find it."""

    def __init__(self, directory: Path, name: str, log: str = "") -> None:
        self._record = directory / f"{name}.pid"
        self.log = directory / f"{log or name}.log"

    def start(self, argv: Sequence[str | Path]) -> None:
        with self.log.open("a") as log:
            process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"PATH": os.environ["PATH"]},
                start_new_session=True,
            )
        self._record.write_text(_identity(process.pid) or "")

    def _pid(self) -> int | None:
        with suppress(FileNotFoundError, ValueError):
            record = self._record.read_text()
            pid = int(record.partition(" ")[0])
            if _identity(pid) == record:
                return pid
        return None

    def running(self) -> bool:
        return self._pid() is not None

    def kill(self) -> None:
        pid = self._pid()
        if pid is not None:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
            if not wait_until(lambda: not self.running(), 30):
                raise LabError(f"Process {pid} ({self._record.stem}) does not end.")
        self._record.unlink(missing_ok=True)
