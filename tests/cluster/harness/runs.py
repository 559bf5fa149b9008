"""A run of the real ansible-playbook: while it is under way, and what it did."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .waiting import until

LIMIT = 900
# Long enough for a module to reach its host, too short for it to return.
DELIVERY = 0.15


def warnings(output):
    return re.findall(r"\[(?:DEPRECATION )?WARNING\].*", output)


def warnings_but_for_versions(output):
    """The releases that the lab can have are out of support, which every install says."""
    return [warning for warning in warnings(output) if "Of the versions that this run installs" not in warning]


def read_events(path):
    """Those of the last playbook, or of the last site.yml among molecule's."""
    playbooks = []
    for line in path.read_text().split("\n")[:-1]:
        event = json.loads(line)
        if event["event"] == "playbook":
            playbooks.append([])
        playbooks[-1].append(event)
    return ([events for events in playbooks if events[0]["name"] == "site.yml"] or playbooks or [[]])[-1]


def working_tasks(events):
    """The tasks that called a host, as (name, how many times a task of that name had done so before)."""
    found, task = [], None
    for event in events:
        if event["event"] == "task":
            task = event["name"]
        elif event["event"] == "call" and task:
            found.append((task, sum(name == task for name, _ in found)))
            task = None
    return found


@dataclass(repr=False)
class Run:
    log: Path
    events: list
    # Where this run begins, in a log that it shares.
    start: int = 0

    def __repr__(self):
        return f"<the run in {self.log}>"

    def _all(self, kind):
        return [event for event in self.events if event["event"] == kind]

    @property
    def output(self):
        return self.log.read_text(errors="replace")[self.start :]

    @property
    def tail(self):
        return "\n".join([*self.output.splitlines()[-40:], f"All of it is in {self.log}"])

    @property
    def recap(self):
        return self._all("end")[0]["recap"]

    @property
    def data(self):
        """What set_stats published."""
        return self._all("end")[0]["data"]

    @property
    def collection(self):
        return Path(self._all("end")[0]["collection"])

    def hosts_with(self, count):
        return {host for host, counts in self.recap.items() if counts[count]}

    @property
    def changed(self):
        return self.hosts_with("changed")

    @property
    def calls(self):
        return Counter(event["address"] for event in self._all("call"))

    @property
    def warnings(self):
        return warnings(self.output)

    @property
    def warnings_but_for_versions(self):
        return warnings_but_for_versions(self.output)

    @property
    def faults(self):
        """Each with its hosts in front. Preflight's report gives one a line."""
        found = []
        for event in self._all("failure"):
            message = str(event["message"])
            found += message.split("\n- ")[1:] if "\n- " in message else [f"{event['host']}: {message}"]
        return found

    def assert_fault(self, host, *words):
        named = re.compile(rf"(?<![\w.]){re.escape(host)}(?!\w)")
        matching = [fault for fault in self.faults if named.search(fault) and all(word in fault for word in words)]
        assert matching, f"No message names {host} and {words}:\n" + "\n".join([*self.faults, str(self.log)])

    def assert_quiet(self):
        assert not self.changed, self.tail
        assert not self.warnings


class Running:
    def __init__(self, argv, environment, directory, stem):
        self._log, self._events = stem.with_suffix(".log"), stem.with_suffix(".events")
        self._events.write_text("")
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                # Under nohup, the run would inherit that SIGHUP is ignored.
                ["env", "--default-signal", *argv],
                env={**environment, "SLIPWAY_EVENTS": str(self._events)},
                cwd=directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def ended(self):
        return self._process.poll() is not None

    def _so_far(self):
        return Run(self._log, read_events(self._events))

    def wait(self, ok=True):
        try:
            code = self._process.wait(LIMIT)
        finally:
            self.kill()
        run = self._so_far()
        assert (code == 0) == ok, f"ansible-playbook exited with {code}.\n{run.tail}"
        assert "Traceback" not in "".join(run.faults), run.tail
        return run

    def kill_during(self, name, earlier=0):
        """Kills the run once the task whose name ends in `name` has called a host."""

        def reached():
            tasks = working_tasks(read_events(self._events))
            return any(task.endswith(name) and count == earlier for task, count in tasks)

        try:
            until(f"the task {name}", lambda: self.ended or reached(), LIMIT, pause=0.01)
            time.sleep(DELIVERY)
        finally:
            self.kill()
        run = self._so_far()
        assert self._process.returncode == -signal.SIGKILL, f"The run ended before {name}.\n{run.tail}"
        return run

    def interrupt(self, number):
        """Sends a signal to ansible-playbook alone, as a terminal or a job runner may, and waits for its end."""
        self._process.send_signal(number)
        assert self._process.wait(LIMIT) != 0, "The run ended before the signal."

    def kill(self):
        if self.ended:
            return
        # Ansible's workers have sessions of their own, so the process group is not all of the run.
        for pid in _freeze(self._process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._process.wait()


def _freeze(pid):
    """Stops a process and its descendants, and returns them."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
    children = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(status.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(status.parent.name))
    return [pid, *(descendant for child in children for descendant in _freeze(child))]
