"""A killed ansible-playbook leaves no value from Vault readable on the controller."""

import base64
import signal

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret
from cluster.harness.addons import get, site, thing
from cluster.harness.waiting import until

pytestmark = pytest.mark.full

VARIABLE, FILE = "from-a-vaulted-variable-3057", "from-a-vaulted-file-8142"


@pytest.fixture
def start(scenario, tmp_path):
    """Starts site.yml with both kinds of secret, and with all its temporary files in `tmp_path / "left"`."""
    documents = {
        "variables.yml": {"word": VARIABLE},
        "secret.yaml": thing("Secret", "from-file", stringData={"word": FILE}),
    }
    for name, document in documents.items():
        (tmp_path / name).write_bytes(VaultLib().encrypt(yaml.safe_dump(document), VaultSecret(b"open")))
    (tmp_path / "password").write_text("open")
    (tmp_path / "left").mkdir()
    addons = [
        *scenario.inventory["all"]["vars"]["slipway_addons"],
        {"name": "from-variable", "content": thing("Secret", "from-variable", stringData={"word": "{{ word }}"})},
        {"name": "from-file", "src": str(tmp_path / "secret.yaml")},
    ]
    vault = f"--extra-vars=@{tmp_path}/variables.yml", f"--vault-password-file={tmp_path}/password"

    def started(*arguments, **environment):
        environment.update(dict.fromkeys(("ANSIBLE_LOCAL_TEMP", "TMPDIR"), str(tmp_path / "left")))
        overlay = {"all": {"slipway_addons": addons}}
        return scenario.start("site.yml", *vault, *arguments, overlay=overlay, environment=environment)

    return started


def readable(directory):
    words = [word.encode() for word in (VARIABLE, FILE)]
    # The last is in each module that Ansible has wrapped together with a step.
    signs = [*words, *map(base64.b64encode, words), b'"packed"']
    files = [path for path in directory.rglob("*") if path.is_file()]
    return [path for path in files if any(sign in path.read_bytes() for sign in signs)]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda ending: ending.name)
def test_a_run_that_is_killed_once_it_has_its_plan_leaves_no_secret(start, tmp_path, ending):
    def plan():
        return list(tmp_path.glob("left/*/slipway/_summary"))

    running = start("--check")
    until("the plan", lambda: running.ended or plan(), pause=0.01)
    running.interrupt(ending)
    assert plan()
    assert not readable(tmp_path / "left")


def test_without_pipelining_secrets_reach_the_cluster_and_never_the_controllers_disk(scenario, start, tmp_path):
    arguments = "--tags=addons", "--extra-vars=ansible_pipelining=false"
    start(*arguments, "--check").kill_during("Apply the addons, and wait for DNS")
    assert not readable(tmp_path / "left")
    start(*arguments, ANSIBLE_SSH_TRANSFER_METHOD="sftp").wait()
    for name, word in (("from-variable", VARIABLE), ("from-file", FILE)):
        assert base64.b64decode(get("default", "secret", name)["data"]["word"]).decode() == word
    site(scenario, [])
