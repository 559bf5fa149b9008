"""docs/getting-started.md, followed in one shell. The page's hosts have the addresses of the lab's."""

import os
import re
import shutil
import subprocess

import yaml
from cluster.harness import lab
from unit.docs import pages

PAGE = (lab.ROOT / "docs/getting-started.md").read_text()
MARK = "=== the next block ==="
# What the lab's hosts cannot do without: its ssh key, its mirrors and the versions that it has.
FORCED = ("ansible_ssh_args", "slipway_mirror", "slipway_registries", "slipway_version", "slipway_versions")


def clone(directory):
    names = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=lab.ROOT, text=True)
    for name in names.splitlines():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(lab.ROOT / name, directory / name, follow_symlinks=False)
    variables = yaml.safe_load((lab.OUTPUT / "inventory.yml").read_text())["all"]["vars"]
    (directory / "group_vars").mkdir()
    (directory / "group_vars/all.yml").write_text(yaml.safe_dump({name: variables[name] for name in FORCED}))


def pattern(line):
    """Versions, ages, counts of tasks and the home directory differ from run to run."""
    words = [re.escape(word) for word in line.split()]
    return r"\s+".join(re.sub(r"^v?1\\\.\d.*|^\d+[sm]$|/home/you", r"\\S+", word) for word in words)


def test_the_commands_work_and_print_what_the_page_says(scenario, tmp_path):
    work, script, expected = tmp_path / "slipway", ["set -eo pipefail"], []
    clone(work)
    for block in sorted(pages.blocks(PAGE)):
        if block.language == "yaml":
            name = re.findall(r"[Ss]ave this as `(.+?)`", "\n".join(PAGE.splitlines()[: block.line]))[-1]
            (work / name).write_text(block.text)
        elif block.language == "text":
            expected[-1] += filter(None, block.text.splitlines())
        else:
            script += [block.text, f"echo '{MARK}'"]
            expected.append([])
    environment = {name: value for name, value in os.environ.items() if not re.match("ANSIBLE_|MOLECULE_|KUBE", name)}
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)],
        cwd=work,
        env={**environment, "HOME": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    (scenario.logs / "page.log").write_text(done.stdout)
    assert done.returncode == 0, done.stdout
    assert "Hello from a volume" in expected[-2][-1]
    for printed, lines in zip(done.stdout.split(MARK)[:-1], expected, strict=True):
        assert not [line for line in lines if not re.search(pattern(line), printed)], printed
    assert not any(lab.succeeds(host, "systemctl is-active slipway-kubelet") for host in lab.hosts())
