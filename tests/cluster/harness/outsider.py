"""Someone who has a copy of the project, an empty home, and none of the checkout's settings."""

import os
import shutil
import subprocess

import yaml

from . import lab
from .runs import Running
from .scenario import HERE


def copy_project(target):
    """As in a clone, with its links kept."""
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "*.tar.gz")
    return shutil.copytree(lab.ROOT, target, symlinks=True, ignore=leftovers)


def environment(home):
    home.mkdir(parents=True)
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LC_ALL": "C.UTF-8", "ANSIBLE_NOCOLOR": "1"}


def groups(servers, agents=(), **variables):
    """The lab's inventory with these hosts in these roles, and the default place for the kubeconfig."""
    shared = yaml.safe_load((lab.OUTPUT / "inventory.yml").read_text())["all"]["vars"]
    del shared["slipway_kubeconfig"]
    shared.update(yaml.safe_load(lab.WITHOUT_IMAGES.read_text())["all"]["vars"])
    members = {
        group: {"hosts": {host: {"ansible_host": lab.address(host)} for host in hosts}}
        for group, hosts in (("server", servers), ("agent", agents))
        if hosts
    }
    return {"all": {"vars": {**shared, **variables}}, **members}


def ready_nodes(server):
    rows = [line.split() for line in lab.ssh(server, "kubectl get nodes --no-headers").splitlines()]
    return {row[0] for row in rows if row[1] == "Ready"}


class Outsider:
    def __init__(self, place, logs):
        self.home, self.directory = place / "home", place / "work"
        self._environment = environment(self.home)
        self._logs = logs
        self.directory.mkdir()

    def call(self, *argv):
        done = subprocess.run(
            argv, cwd=self.directory, env=self._environment, input="", capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self, name, playbook, inventory):
        (self.directory / "inventory.yml").write_text(yaml.safe_dump(inventory))
        recording = {**self._environment, "ANSIBLE_CALLBACK_PLUGINS": str(HERE / "callbacks")}
        argv = ["ansible-playbook", playbook, "-i", "inventory.yml"]
        return Running(argv, recording, self.directory, self._logs / name)
