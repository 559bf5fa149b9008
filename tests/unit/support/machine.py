"""A host in a temporary directory, with a systemd and an etcd in memory, whose steps can be killed at any write."""

import copy
import itertools
import json
import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from ansible_collections.slipway.k8s.plugins.module_utils._base import paths
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._base.systemd import Unit
from ansible_collections.slipway.k8s.plugins.module_utils._components import converge
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.checks import FileExists
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import Component, File
from ansible_collections.slipway.k8s.plugins.module_utils._model.component_steps import (
    StartComponents,
    WaitForComponents,
)
from ansible_collections.slipway.k8s.plugins.module_utils._services import start_condition


class Killed(BaseException):
    pass


@dataclass
class Memory:
    """All of the machine's state that is not in files."""

    units: dict = field(default_factory=dict)
    # The configuration that each component's process was started from.
    running: dict = field(default_factory=dict)
    calls: list = field(default_factory=list)
    members: list = field(default_factory=list)
    # Peer URLs of members that are up.
    up: set = field(default_factory=set)
    locked: bool = False
    # What etcd answers to a renewal of the lock, if it refuses that.
    renewal_error: str = ""
    alarms: list = field(default_factory=list)


def peer(name):
    return f"https://{name}.example:2380"


class Machine:
    def __init__(self, root):
        self.root, self.layout, self.memory = root, Layout(f"{root}/data"), Memory()
        self.writes_left, self.now, self.serial = None, 0.0, itertools.count(100)
        self.access = Access(
            data_dir=self.layout.data,
            node_name="me",
            peer_url=peer("me"),
            etcdctl=f"{root}/bin/etcdctl",
            etcd_endpoints=["https://s1.example:2379"],
            api_port=6443,
        )

    def writing(self):
        if self.writes_left == 0:
            raise Killed
        if self.writes_left:
            self.writes_left -= 1

    def killed_at_each_write(self, act):
        """Yields after each kill, having put the machine back as it was before each attempt."""
        saved, memory = shutil.copytree(self.root, f"{self.root}-saved", symlinks=True), copy.deepcopy(self.memory)
        for writes in itertools.count():
            shutil.rmtree(self.root)
            shutil.copytree(saved, self.root, symlinks=True)
            self.memory, self.writes_left = copy.deepcopy(memory), writes
            try:
                act()
            except Killed:
                self.writes_left, self.memory.locked = None, False
                yield
            else:
                self.writes_left = None
                assert writes, "it wrote nothing"
                return

    def assert_converges(self, act, observe):
        """Wherever `act` is killed, its next call ends as a call that is left alone does."""
        ends = []
        for _ in self.killed_at_each_write(act):
            act()
            ends.append(observe())
        expected = observe()
        for end in ends:
            assert end == expected

    def files(self, *ignored):
        found = {
            str(path.relative_to(self.root)): path
            for path in self.root.rglob("*")
            if path.is_file() and not path.name.startswith(".slipway-")
        }
        return {
            name: (path.stat().st_mode & 0o777, path.read_bytes())
            for name, path in found.items()
            if not name.startswith(ignored)
        }

    def state(self):
        flags = {name: (unit.active, unit.enabled) for name, unit in self.memory.units.items()}
        return self.files("run/"), flags, dict(self.memory.running)

    def component(self, name, text="first"):
        """One whose configuration says `bad` is never healthy."""
        unit = f"slipway-{name}.service"
        files = (File(self.layout.config(name), text), File(f"{paths.UNITS}/{unit}", name, 0o644))
        return Component(name, unit, files, health=FileExists(self.layout.config(name)))

    def converge(self, components):
        """Starts them, and then waits for them in a step of its own."""
        outcome = converge.start(StartComponents(self.layout.data, components, 10), False)
        converge.wait(WaitForComponents(self.layout.data, components, 10), False)
        return outcome.changes

    def problem(self, check, pid=None):
        return "it is unwell" if "bad" in self.memory.running.get(os.path.basename(check.file), "bad") else ""

    def monotonic(self):
        return self.now

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1)

    # systemd

    def units(self, names):
        return {name: self.memory.units.get(name, Unit()) for name in names}

    def set(self, name, **changes):
        self.memory.units[name] = replace(self.units([name])[name], loaded=True, **changes)

    def reload(self):
        self.writing()

    def enable(self, names):
        for name in names:
            self.writing()
            self.set(name, enabled=True)

    def disable(self, name):
        self.writing()
        self.set(name, enabled=False)

    def start(self, names):
        for unit in names:
            self.writing()
            name = _short(unit)
            os.environ["INVOCATION_ID"] = str(next(self.serial))
            left, self.writes_left = self.writes_left, None
            start_condition.main(self.layout.data, name)
            self.writes_left = left
            self.set(unit, active=True, invocation=os.environ["INVOCATION_ID"])
            with open(self.layout.config(name)) as stream:
                self.memory.running[name] = stream.read()
            self.memory.calls.append(f"start {name}")
            if name == "etcd":
                self._etcd_starts()

    def stop(self, unit):
        self.writing()
        if self.units([unit])[unit].active:
            self.set(unit, active=False)
            self.memory.running.pop(_short(unit), None)
            self.memory.calls.append(f"stop {_short(unit)}")
        if _short(unit) == "etcd":
            self.memory.up.discard(peer("me"))

    def last_lines(self, name, *arguments):
        return f"the last words of {name}"

    def lines_since(self, name, moment):
        return [self.last_lines(name)]

    # etcd

    def add_member(self, name, *, up=True, learner=False, started=True):
        member = {"ID": next(self.serial), "peerURLs": [peer(name)], "isLearner": learner}
        self.memory.members.append({**member, **(_started(name) if started else {})})
        self.memory.up |= {peer(name)} if up else set()
        return member

    def voters(self):
        return sorted(member["name"] for member in self.memory.members if not member["isLearner"])

    def _etcd_starts(self):
        for member in self.memory.members:
            if member["peerURLs"] == [peer("me")]:
                os.makedirs(self.layout.wal, exist_ok=True)
                os.makedirs(self.layout.snaps, exist_ok=True)
                Path(self.layout.database).write_text("not bbolt's, and so not judged by its length" * 4)
                # One frame of the log: its length, and then the member's ID.
                frame = (8).to_bytes(8, "little") + member["ID"].to_bytes(8, "little")
                with open(f"{self.layout.wal}/0.wal", "ab+") as log:
                    if not log.tell():
                        log.write(frame)
                    log.seek(0)
                    assert log.read() == frame, "etcd starts from another member's log"
                member.update(_started("me"))
                self.memory.up.add(peer("me"))

    def etcdctl(self, endpoints, words):
        memory, command = self.memory, " ".join(words[:2])
        if words[0] == "endpoint" or command == "get /slipway/health":
            if endpoints[0].replace("2379", "2380") not in memory.up:
                raise SlipwayError("no answer")
            return ""
        if command in ("member list", "lease grant") or words[0] == "get":
            return json.dumps({"members": memory.members, "ID": 1})
        if command == "lease keep-alive":
            if memory.renewal_error:
                raise SlipwayError(memory.renewal_error)
            return ""
        if words[0] in ("put", "del"):
            if memory.alarms:
                raise SlipwayError("etcdserver: mvcc: database space exceeded")
            return ""
        if words[0] == "alarm":
            memory.alarms = [] if words[1] == "disarm" else memory.alarms
            return "".join(f"memberID:1 alarm:{alarm}\n" for alarm in memory.alarms)
        self.writing()
        if words[0] == "txn":
            taken, memory.locked = memory.locked, True
            self.holding = not taken
            return json.dumps({"succeeded": not taken})
        if command == "lease revoke":
            memory.locked = memory.locked and not self.holding
            return ""
        assert memory.locked, f"{command} without the lock"
        if command == "member add":
            if any(each["isLearner"] or each["peerURLs"] == [peer(words[4])] for each in memory.members):
                raise SlipwayError("too many learners, or the peer URL exists")
            member = self.add_member(words[4], up=False, learner="--learner" in words, started=False)
            return json.dumps({"member": member, "members": memory.members})
        [member] = [each for each in memory.members if f"{each['ID']:x}" == words[2]]
        assert (member["peerURLs"][0] in memory.up) == (command == "member promote"), f"{command} of {member}"
        if command == "member promote":
            member["isLearner"] = False
        else:
            memory.members.remove(member)
        return ""


def _short(unit):
    return unit.removeprefix("slipway-").removesuffix(".service")


def _started(name):
    return {"name": name, "clientURLs": [peer(name).replace("2380", "2379")]}
