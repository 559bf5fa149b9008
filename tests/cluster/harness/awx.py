"""Launches the job templates of examples/awx through ansible-runner, in the way that AWX does."""

import json
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import jinja2
import yaml

from . import lab, outsider
from .runs import LIMIT

OBJECTS = yaml.safe_load((lab.ROOT / "examples/awx/objects.yml").read_text().replace("!unsafe ", ""))


@dataclass(repr=False)
class Job:
    events: list

    @property
    def _stats(self):
        (stats,) = (event["event_data"] for event in self.events if event["event"] == "playbook_on_stats")
        return stats

    @property
    def artifacts(self):
        return self._stats["artifact_data"]

    @property
    def changed(self):
        return set(self._stats["changed"])

    @property
    def output(self):
        return "\n".join(event["stdout"] for event in self.events if event.get("stdout"))


class _Untrusted(yaml.SafeDumper):
    """AWX marks the text of answers, credentials and artifacts so."""


_Untrusted.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))


def _injected(kind, credential):
    injectors = OBJECTS["awx_credential_type"]["injectors"][kind]
    return {name: jinja2.Template(text).render(credential) for name, text in injectors.items()}


def _write_inventory(path, inventory):
    """AWX hands its inventory over as a script."""
    listed = {name: {**group, "hosts": list(group.get("hosts", ()))} for name, group in inventory.items()}
    hostvars = {host: own for group in inventory.values() for host, own in group.get("hosts", {}).items()}
    path.parent.mkdir()
    path.write_text(f"#!/bin/sh\nprintf %s {shlex.quote(json.dumps({**listed, '_meta': {'hostvars': hostvars}}))}\n")
    path.chmod(0o700)


def launch(name, inventory, credential, log, *, variables=None, limit=None):
    """`variables` are the survey's answers, and the artifacts of a workflow's earlier jobs."""
    (template,) = (each for each in OBJECTS["awx_templates"] if each["name"] == name)
    with tempfile.TemporaryDirectory() as scratch:
        given, home = Path(scratch, "given"), Path(scratch, "home")
        outsider.copy_project(given / "project")
        _write_inventory(given / "inventory/hosts", inventory)
        extra = {**OBJECTS["awx_extra_vars"], **(variables or {}), **_injected("extra_vars", credential)}
        (given / "env").mkdir()
        (given / "env/extravars").write_text(yaml.dump(extra, Dumper=_Untrusted))
        (given / "env/envvars").write_text(json.dumps(_injected("env", credential)))
        (given / "env/cmdline").write_text("--diff --check" if template.get("job_type") == "check" else "--diff")
        # The most that a job can be made to say, short of ssh's own debugging.
        options = ["-vvv", "--playbook", template["playbook"], *(["--limit", limit] if limit else [])]
        stream = subprocess.run(
            f"ansible-runner transmit given {shlex.join(options)} | ansible-runner worker --private-data-dir worker",
            shell=True,
            cwd=scratch,
            env=outsider.environment(home),
            input="",
            capture_output=True,
            text=True,
            timeout=LIMIT,
        )
        assert not (home / ".kube").exists()
    # The stream ends with an archive, which is not JSON.
    messages = [json.loads(line) for line in stream.stdout.splitlines() if line.startswith('{"')]
    # The others are runner's own. One repeats the job's environment, in which AWX masks a credential's values.
    job = Job([message for message in messages if "event" in message])
    log.write_text(job.output)
    statuses = [message["status"] for message in messages if "status" in message]
    assert statuses[-1:] == ["successful"], f"{job.output[-3000:]}\n{stream.stderr}\nAll of it is in {log}"
    return job
