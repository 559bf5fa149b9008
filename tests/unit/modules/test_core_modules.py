"""The public modules under real Ansible at -vvv, through its ssh plugin, which prints what modules return."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

COLLECTIONS = Path(__file__).parents[3] / "collections"

# Stands in for ssh: runs the last argument here, where the modules touch only the test's directory.
SSH = '#!/bin/sh\nfor command; do :; done\nexec /bin/sh -c "$command"\n'

PROVIDERS = """
apiVersion: kubelet.config.k8s.io/v1
kind: CredentialProviderConfig
providers:
  - name: helper
    apiVersion: credentialprovider.kubelet.k8s.io/v1
    matchImages: [registry.example]
    defaultCacheDuration: 1h
    env: [{name: KEY, value: hunter2}]
"""

TASKS = """
- slipway.k8s.credential_provider_info: {bin_dir: "{{ playbook_dir }}/bin", config: "{{ playbook_dir }}/providers"}
  register: good
- slipway.k8s.credential_provider_info: {bin_dir: "{{ playbook_dir }}", config: "{{ playbook_dir }}/providers"}
  register: bad
  ignore_errors: true
- slipway.k8s.component_args: {defaults: {v: 1}, extra: "eviction-hard=a<1,b<7%", feature_gates: {A: true}}
  register: built
- slipway.k8s.selinux_flags: {disable_selinux: false}
  register: labels
- slipway.k8s.etcd_config: {data_dir: "{{ playbook_dir }}/etcd", name: one, peer_transport_security: {key_file: /k}}
  register: etcd
- assert:
    that:
      - good.providers[0].name == 'helper' and good.kubelet_args | length == 2
      - bad is failed and 'helper does not exist' in bad.msg
      - built.argv == ['--eviction-hard=a<1,b<7%', '--feature-gates=A=true', '--v=1']
      - labels.enabled
      - etcd is changed and etcd.path == playbook_dir ~ '/etcd/config'
"""


def test_the_modules_work_in_check_mode_and_print_no_secret(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "helper").touch(0o755)
    (tmp_path / "providers").write_text(PROVIDERS)
    (tmp_path / "ssh").write_text(SSH)
    (tmp_path / "ssh").chmod(0o755)
    (tmp_path / "ansible.cfg").write_text("[defaults]\n")
    variables = {
        "ansible_ssh_executable": str(tmp_path / "ssh"),
        "ansible_pipelining": True,
        "ansible_python_interpreter": sys.executable,
    }
    play = {"hosts": "all", "gather_facts": False, "vars": variables, "tasks": yaml.safe_load(TASKS)}
    (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))

    run = subprocess.run(
        [sys.executable, "-m", "ansible", "playbook", "play.yml", "-i", "host.invalid,", "--check", "--diff", "-vvv"],
        cwd=tmp_path,
        env={
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
        },
        input="",
        capture_output=True,
        text=True,
    )

    output = run.stdout + run.stderr
    assert run.returncode == 0, output
    assert "hunter2" not in output
    # Raw output is printed again after the quiet calls, so the line above could have failed.
    assert '{"changed": false, "argv"' in output
    assert "+name: one" in output
    assert not (tmp_path / "etcd").exists()
