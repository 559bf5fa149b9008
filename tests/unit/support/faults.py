"""Makes one write or command of a step fail, on a `Machine`.

Both are caught where they leave Python, so a sweep also finds those that are added to the product later.
"""

import contextlib
import copy
import errno
import json
import os
import shutil
import subprocess
from dataclasses import dataclass

from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths, process, systemd
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError, describe
from ansible_collections.slipway.k8s.plugins.module_utils._etcd.client import Etcd

# Taken before the fixture `machine` replaces them.
REAL_SYSTEMD = {name: value for name, value in vars(systemd).items() if callable(value)}
REAL_CALL = Etcd.call
# A file is synced before its rename, and its directory afterwards.
WRITES = ("fsync", "replace", "rename", "unlink", "mkdir", "rmdir", "symlink")


@dataclass(frozen=True)
class Point:
    number: int
    what: str
    # From this write on, every write fails.
    lasting: bool = False


class Faults:
    def __init__(self, machine, monkeypatch):
        self.machine, self._watching, self._point, self._seen = machine, False, None, []
        for name, function in REAL_SYSTEMD.items():
            monkeypatch.setattr(systemd, name, function)
        monkeypatch.setattr(Etcd, "call", REAL_CALL)
        monkeypatch.setattr(process, "_find", lambda name, environment: name)
        monkeypatch.setattr(subprocess, "run", self._run)
        for name in WRITES:
            monkeypatch.setattr(os, name, self._watched(name, getattr(os, name)))

    def sweep(self, act):
        """Counts the writes and commands of a run without faults, and then fails each in a run of its own.

        Yields the point and the run's error, if any. The machine is put back before each run.
        """
        machine = self.machine
        saved = shutil.copytree(machine.root, f"{machine.root}-saved", symlinks=True)
        memory = copy.deepcopy(machine.memory)
        self._attempt(act, None)
        points = [Point(number, what) for number, what in enumerate(self._seen)]
        points += [Point(each.number, each.what, True) for each in points if each.what.startswith("os.")]
        for point in points:
            shutil.rmtree(machine.root)
            shutil.copytree(saved, machine.root, symlinks=True)
            machine.memory = copy.deepcopy(memory)
            error = self._attempt(act, point)
            assert self._seen[point.number] == point.what, "The run did not repeat itself."
            assert "Slipway failed with" not in error, point
            yield point, error

    def _attempt(self, act, point):
        self._watching, self._point, self._seen = True, point, []
        try:
            act()
        except (SlipwayError, OSError) as error:
            return describe(error)
        finally:
            self._watching = False
        return ""

    def _pass(self, what):
        if not self._watching:
            return
        point, number = self._point, len(self._seen)
        self._seen.append(what)
        if point and (number == point.number or (point.lasting and number > point.number and what.startswith("os."))):
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    def _watched(self, name, real):
        def call(target, *arguments, **options):
            if name != "unlink" or options or os.path.lexists(target):
                self._pass(f"os.{name}")
            return real(target, *arguments, **options)

        return call

    def _run(self, argv, **_):
        program, words = os.path.basename(argv[0]), [word for word in argv[1:] if not word.startswith("--")]
        self._pass(program if program == "journalctl" else f"{program} {words[0]}")
        # What other programs write is not the step's doing.
        watching, self._watching = self._watching, False
        try:
            return subprocess.CompletedProcess(argv, 0, getattr(self, f"_{program}")(argv, words) or "", "")
        except SlipwayError as error:
            return subprocess.CompletedProcess(argv, 1, "", str(error))
        finally:
            self._watching = watching

    def _systemctl(self, argv, words):
        machine, (verb, *units) = self.machine, words
        if verb == "show":
            return "\n\n".join(map(self._properties, units))
        for unit in units:
            if verb == "restart":
                machine.stop(unit)
                # A unit whose files are gone does not come up, and `--no-block` does not say so.
                with contextlib.suppress(SlipwayError, FileNotFoundError):
                    machine.start([unit])
            elif verb == "enable":
                machine.enable([unit])
            else:
                {"stop": machine.stop, "kill": machine.stop, "disable": machine.disable}[verb](unit)
        return ""

    def _properties(self, name):
        unit = self.machine.units([name])[name]
        values = {
            "LoadState": "loaded" if os.path.exists(f"{paths.UNITS}/{name}") else "not-found",
            "ActiveState": "active" if unit.active else "inactive",
            "UnitFileState": "enabled" if unit.enabled else "disabled",
            "InvocationID": unit.invocation,
        }
        return "\n".join(f"{key}={value}" for key, value in values.items())

    def _journalctl(self, argv, words):
        return "its last words"

    def _etcdctl(self, argv, words):
        return self.machine.etcdctl(argv[1].partition("=")[2].split(","), words)

    def _etcdutl(self, argv, words):
        for word in argv:
            if word.startswith("--data-dir="):
                files.write(f"{word.partition('=')[2]}/member/wal/0.wal", "new")
        return json.dumps({"revision": 5})
