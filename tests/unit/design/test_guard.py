"""Host code stops a unit only through the guard, which starts it again after an error."""

import ast

import pytest
from unit.support.roles import ROOT

HOST_CODE = ROOT / "plugins/module_utils"
THE_GUARD = ("_base/systemd.py", "_components/guard.py")
# A restart is not among them: it is one job of systemd's, which no error of ours can cut in half.
STOPPING = {f"systemd.{name}" for name in ("stop", "kill", "disable", "dismiss", "reboot_soon")}
STOPPING |= {"installed.uninstall", "Guard", "guard.Guard"}
HARMLESS_VERBS = {"show", "is-active", "is-enabled", "is-failed", "reload", "reset-failed", "restart", "try-restart"}
REASONS = {
    "_steps/reset.py:stop": "The host leaves the cluster, and nothing of it may start again.",
    "_components/installed.py:uninstall": "It counts as a stop itself, so its callers are listed.",
    "_steps/rolling_restart.py:restart": "It removes the components that the inventory no longer wants.",
    "_adoption/way_back.py:go_back": "kubeadm's components take their place, and need their ports and etcd's data.",
    "_steps/restore.py:_clear": "Its units have been stopped already, and old members must not come back.",
    "_cluster/etcd_member.py:set_data_aside": "The member joins anew, and must never start from its old data.",
    "_cluster/external_etcd.py:attach": "That API server has lost its etcd, and could not work with its old files.",
    "_host/boot_line.py:fix": "No kubelet can run on the host until it has booted with the memory cgroup.",
    "_host/packages.py:install": "The package has just started a haproxy of its own, which nothing uses.",
    "_services/wireguard.py:stop_userspace": "Its device is gone, or the pod network is being removed.",
    "_services/sync.py:_keep_kube_proxy": "The cluster has turned kube-proxy off.",
}


def stops(node):
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) in STOPPING
    if isinstance(node, ast.ImportFrom):
        return any(
            f"{(node.module or '').rpartition('.')[2]}.{alias.name}" in STOPPING - {"guard.Guard"}
            for alias in node.names
        )
    if isinstance(node, (ast.List, ast.Tuple)) and node.elts and ast.unparse(node.elts[0]) == "'systemctl'":
        return getattr(node.elts[1], "value", None) not in HARMLESS_VERBS
    return False


def stopping_functions(node, function=""):
    if stops(node):
        yield function
    for child in ast.iter_child_nodes(node):
        yield from stopping_functions(child, function or (child.name if isinstance(child, ast.FunctionDef) else ""))


def test_every_stop_is_guarded_or_has_a_reason():
    found = {
        f"{name}:{function}"
        for path in HOST_CODE.rglob("*.py")
        if (name := str(path.relative_to(HOST_CODE))) not in THE_GUARD
        for function in stopping_functions(ast.parse(path.read_text()))
    }
    assert found == set(REASONS)


@pytest.mark.parametrize(
    "line",
    [
        "systemd.stop(unit)",
        "from .._base.systemd import stop",
        "Guard({}, None).stop(unit)",
        "run(['systemctl', 'kill', unit])",
        "run(['systemctl', verb, unit])",
    ],
)
def test_a_stop_is_found_however_it_is_written(line):
    assert list(stopping_functions(ast.parse(f"def step():\n    {line}"))) == ["step"]


def test_no_role_or_playbook_stops_a_unit_by_itself():
    texts = {
        path: path.read_text() for pattern in ("roles/*/tasks/*.yml", "playbooks/*.yml") for path in ROOT.glob(pattern)
    }
    words = ("systemctl", "builtin.systemd", "builtin.service", "builtin.reboot")
    assert [path for path, text in texts.items() if any(word in text for word in words)] == []
