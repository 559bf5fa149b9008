"""Runs playbooks with the inventories that a scenario's molecule.yml names.

An overlay adds variables to them. It maps `all`, `server`, `agent` or a host's name to variables.
"""

import json
import os
import re
from pathlib import Path

import yaml

from . import lab
from .runs import Run, Running, read_events

HERE = Path(__file__).parent
CONFIRM = "--extra-vars=slipway_confirm=default"


class Scenario:
    def __init__(self, name):
        self.directory = lab.ROOT / "molecule" / name
        self.logs = lab.OUTPUT / "logs" / name
        self.logs.mkdir(parents=True, exist_ok=True)
        text = (self.directory / "molecule.yml").read_text().replace("${MOLECULE_PROJECT_DIRECTORY}", str(lab.ROOT))
        settings = yaml.safe_load(text)["ansible"]
        self._converge_arguments = settings["executor"]["args"]["ansible_playbook"]
        self._inventories = [word.partition("=")[2] for word in self._converge_arguments if "--inventory=" in word]
        self._outside = "--jump" in settings["env"]["LAB_HOSTS"]
        self._kept = self.logs / "kept.json"
        self.converged = lab.KUBECONFIG.exists() or any(
            lab.succeeds(host, f"test -e {lab.DATA}/server") for host in lab.hosts("server")
        )
        if not self.converged:
            self.forget()

    @property
    def inventory(self):
        return yaml.safe_load((self.directory / "inventory.yml").read_text())

    def converge(self):
        """What molecule's converge does."""
        self._start("site.yml", self._converge_arguments, self.logs / "converge").wait()
        self.converged = True

    @property
    def first_run(self):
        events = self.logs / "converge.events"
        assert events.exists(), "This test reads the record of the install. Start from fresh hosts."
        log = self.logs / "converge.log"
        # Molecule's own playbooks come first in it.
        earlier = log.read_text(errors="replace").partition("PLAY [Look before changing]")[0]
        return Run(log, read_events(events), start=max(earlier.rfind("PLAY RECAP"), 0))

    def keep(self, overlay):
        """Applies an overlay to all later runs on this cluster, so that they do not undo a change."""
        self._kept.write_text(json.dumps(self._with_kept(overlay)))

    def forget(self):
        self._kept.unlink(missing_ok=True)

    def _with_kept(self, overlay):
        kept = json.loads(self._kept.read_text()) if self._kept.exists() else {}
        return {target: {**kept.get(target, {}), **overlay.get(target, {})} for target in {*kept, *overlay}}

    def site(self, *arguments, ok=True, **options):
        return self.start("site.yml", *arguments, **options).wait(ok)

    def playbook(self, name, *arguments, ok=True, **options):
        return self.start(f"playbooks/{name}.yml", *arguments, **options).wait(ok)

    def remove_node(self, host, ok=True):
        return self.playbook("remove_node", CONFIRM, f"--extra-vars=slipway_remove={host}", ok=ok)

    def start(self, path, *arguments, overlay=None, inventories=None, **options):
        """`inventories` replaces the scenario's own, and what was kept."""
        test = re.sub(r"\W+", "_", os.environ["PYTEST_CURRENT_TEST"].rpartition("::test_")[2].rpartition(" ")[0])
        stem = self.logs / f"{len(list(self.logs.glob('*.log'))):03}-{test}"
        variables = (overlay or {}) if inventories else self._with_kept(overlay or {})
        sources = list(inventories or self._inventories)
        if variables:
            sources.append(stem.with_suffix(".yml"))
            sources[-1].write_text(yaml.safe_dump(_inventory(variables)))
        return self._start(path, [*(f"--inventory={source}" for source in sources), *arguments], stem, **options)

    def _start(self, path, arguments, stem, environment=None, directory=lab.ROOT):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "MOLECULE_", "K3S_"))
        }
        settings = {
            "ANSIBLE_CONFIG": str(lab.ROOT / "ansible.cfg"),
            "ANSIBLE_CALLBACK_PLUGINS": str(HERE / "callbacks"),
            "ANSIBLE_SSH_EXECUTABLE": str(HERE / "count-ssh"),
            # So that a file transfer counts as a call.
            "ANSIBLE_SSH_TRANSFER_METHOD": "piped",
            "ANSIBLE_NOCOLOR": "1",
            "PYTHONUNBUFFERED": "1",
        }
        place = [lab.ROOT / "lab/lab", "exec", "--outside", "--"] if self._outside else []
        argv = [*place, "ansible-playbook", lab.ROOT / path, *arguments]
        return Running(argv, {**inherited, **settings, **(environment or {})}, directory, stem)


def _inventory(overlay):
    document = {}
    for target, variables in overlay.items():
        if target in ("all", "server", "agent"):
            document.setdefault(target, {})["vars"] = variables
        else:
            document.setdefault("all", {}).setdefault("hosts", {})[target] = variables
    return document
