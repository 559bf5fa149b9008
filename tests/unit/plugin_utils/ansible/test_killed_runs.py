"""What a killed ansible-playbook leaves on the controller's disk."""

import base64
import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import run_state
from ansible_collections.slipway.k8s.plugins.plugin_utils._export import memory

# Under nohup, a child would inherit that SIGHUP is ignored.
DEFAULT_SIGNALS = ("env", "--default-signal")
COLLECTIONS = Path(__file__).parents[4] / "collections"
SECRET = "hunter2-from-the-vault"
# Stands in for ssh and sftp, and runs nothing. It keeps sftp's file elsewhere, says so, and waits to be killed.
SSH = '#!/bin/sh\ncase "$*" in *mkdir*) echo ansible-tmp-1=/nowhere/ansible-tmp-1;; *) echo /nowhere;; esac\n'
SFTP = '#!/bin/sh\nread verb from to\ncat "$from" >"$HOST/module"\necho $PPID >"$HOST/ready"\nexec sleep 30\n'
# The collection is first imported in a worker, so a key that it drew itself would not reach the next task.
ACTION = """
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        from pathlib import Path
        from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import action, addon_files, run_state

        if "secret" in self._task.args:
            self._loader.cleanup_tmp_file = lambda path: None
            opened = addon_files.files_of(self, task_vars).content(Path("vaulted.yml"))
            run_state.put([action.plain(self._task.args)["secret"], opened.decode()], "secrets")
        return {"secrets": run_state.get("secrets")}
"""


def test_the_state_is_not_plain_text(own_run, tmp_path):
    run_state.put([SECRET], "secrets")
    [path] = (path for path in tmp_path.rglob("*") if path.is_file())
    assert SECRET.encode() not in path.read_bytes()
    assert run_state.get("secrets") == [SECRET]


@pytest.mark.parametrize(
    ("ending", "last"),
    [
        (signal.SIGTERM, {"slipway.k8s.etcd_config": {"name": "{{ token }}"}}),
        (signal.SIGHUP, {"slipway.k8s.etcd_config": {"name": "{{ token }}"}}),
        (signal.SIGKILL, {"slipway.k8s.addon": {"name": "a", "state": "absent"}}),
    ],
)
def test_a_run_killed_while_it_sends_a_module_leaves_no_secret(tmp_path, ending, last):
    home, host = tmp_path / "home", tmp_path / "host"
    (home / "action_plugins").mkdir(parents=True)
    host.mkdir()
    os.mkfifo(host / "ready")
    for name, script in (("ssh", SSH), ("sftp", SFTP)):
        (host / name).write_text(script)
        (host / name).chmod(0o755)
    (host / "password").write_text("open")
    vault = VaultLib([("default", VaultSecret(b"open"))])
    (home / "vaulted.yml").write_bytes(vault.encrypt(f"token: {SECRET}"))
    (home / "action_plugins/keep.py").write_text(ACTION)
    (home / "ansible.cfg").write_text("[defaults]\n")
    variables = {f"ansible_{name}_executable": str(host / name) for name in ("ssh", "sftp")}
    variables.update(ansible_ssh_transfer_method="sftp", ansible_python_interpreter="/nowhere/python")
    tasks = [
        {"keep": {"secret": "{{ token }}"}},
        {"keep": {}, "register": "kept", "failed_when": "kept.secrets != [token, 'token: ' ~ token]"},
        last,
    ]
    play = {"hosts": "all", "gather_facts": False, "vars": variables, "vars_files": ["vaulted.yml"], "tasks": tasks}
    (home / "play.yml").write_text(yaml.safe_dump([play]))
    argv = [*DEFAULT_SIGNALS, Path(sys.executable).with_name("ansible-playbook"), "play.yml", "-i", "host.invalid,"]
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home), "HOST": str(host), "LC_ALL": "C.UTF-8"}
    env.update(ANSIBLE_COLLECTIONS_PATH=str(COLLECTIONS), ANSIBLE_VAULT_PASSWORD_FILE=str(host / "password"))
    with subprocess.Popen(argv, cwd=home, env=env, stdin=subprocess.DEVNULL, start_new_session=True) as run:
        worker = int(subprocess.run(["cat", host / "ready"], capture_output=True, timeout=90).stdout)
        # Newer cores give each worker a session of its own.
        for group in dict.fromkeys((run.pid, os.getpgid(worker))):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(group, ending)
    sent = (host / "module").read_bytes()
    left = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    assert b"ansiballz" in sent.lower() and sent not in left
    assert not [data for data in left if SECRET.encode() in data or base64.b64encode(SECRET.encode()) in data]
    if ending == signal.SIGKILL:
        assert list(home.glob(".ansible/tmp/*/slipway/_secrets"))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_the_directory_for_a_registrys_login_goes_with_a_killed_process(ending):
    script = (
        "import runpy, sys, time\n"
        "with runpy.run_path(sys.argv[1])['directory']() as path:\n"
        "    open(f'{path}/config.json', 'w').close()\n"
        "    print(path, flush=True)\n"
        "    time.sleep(30)\n"
    )
    argv = [*DEFAULT_SIGNALS, sys.executable, "-IS", "-c", script, memory.__file__]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        login = Path(process.stdout.readline().strip(), "config.json")
        assert login.exists()
        os.killpg(process.pid, ending)
    deadline = time.monotonic() + 20
    while login.parent.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not login.parent.exists()
