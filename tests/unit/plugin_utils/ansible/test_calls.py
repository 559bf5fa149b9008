"""Private modules under real Ansible, through its ssh plugin: how they are started, and what is heard of them."""

import ast
import http.server
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base import progress
from ansible_collections.slipway.k8s.plugins.module_utils._host import binaries
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import launch, sources, ticker
from hypothesis import given
from hypothesis import strategies as st

COLLECTIONS = Path(__file__).parents[4] / "collections"
# Stands in for ssh: notes the command and runs it here. The one module that is called only reads a URL.
SSH = '#!/bin/sh\nfor command; do :; done\necho "$command" >>"$0.log"\nexec /bin/sh -c "$command"\n'
ACTION = """
from ansible_collections.slipway.k8s.plugins.plugin_utils import _action, _run_state, _ticker

ticker.FIRST_SECONDS = ticker.PAUSE_SECONDS = 0.2

class ActionModule(_action.Action):
    def work(self, args, task_vars):
        _run_state.put(["s3cret-name"], "secrets")
        spec = {"action": "fetch", "urls": [args["url"]], "limit": 1 << 24}
        spec |= {"env": {"no_proxy": "*"}, "ca_certificates": []}
        return {"msg": f"fetched {len(str(self.call('_addon_sources', spec, task_vars).output))} characters"}
"""


class Slow(http.server.BaseHTTPRequestHandler):
    """Sends two blocks of three, and the last when it is told to."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(3 * binaries.BLOCK))
        self.end_headers()
        self.wfile.write(bytes(2 * binaries.BLOCK))
        self.server.go_on.wait(15)
        self.wfile.write(bytes(binaries.BLOCK))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Slow) as running:
        running.go_on = threading.Event()
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def start(directory, server, keywords=(), **variables):
    (directory / "ssh").write_text(SSH)
    (directory / "ssh").chmod(0o755)
    (directory / "action_plugins").mkdir()
    (directory / "action_plugins/read_url.py").write_text(ACTION)
    (directory / "ansible.cfg").write_text("[defaults]\n")
    # A login's home, which is where ssh starts a command, must not be able to shadow the standard library.
    (directory / "zlib.py").write_text("raise SystemExit('shadowed')")
    (directory / "json.py").write_text("raise SystemExit('shadowed')")
    common = {"ansible_ssh_executable": str(directory / "ssh"), "ansible_ssh_transfer_method": "piped"}
    common.update(ansible_pipelining=True, ansible_python_interpreter=sys.executable)
    common.update(ansible_remote_tmp=str(directory / "remote"))
    url = f"http://user:hunter2@127.0.0.1:{server.server_port}/s3cret-name.yaml?token=hunter2"
    task = {"name": "Read", "read_url": {"url": url}, **dict(keywords)}
    play = {"hosts": "all", "gather_facts": False, "vars": {**common, **variables}, "tasks": [task]}
    (directory / "play.yml").write_text(yaml.safe_dump([play]))
    return subprocess.Popen(
        [Path(sys.executable).with_name("ansible-playbook"), "play.yml", "-i", "host.invalid,", "--check", "-vvv"],
        cwd=directory,
        env={
            "PATH": os.environ["PATH"],
            "HOME": str(directory),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
            "PYTHONUNBUFFERED": "1",
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.mark.parametrize("pipelining", [True, False])
def test_a_download_is_shown_while_it_lasts_with_no_call_and_no_secret(tmp_path, server, pipelining):
    lines, shown = [], "downloading ********.yaml (2 of 3 MB)"
    with start(tmp_path, server, {"environment": {"GIVEN": "a b"}}, ansible_pipelining=pipelining) as run:
        for line in run.stdout:
            lines.append(line)
            if line.startswith("host.invalid, ") and shown in line:
                server.go_on.set()
    output, commands = "".join(lines), (tmp_path / "ssh.log").read_text().splitlines()
    assert server.go_on.is_set() and run.returncode == 0, output
    assert "fetched 419" in output
    assert "hunter2" not in output and "s3cret" not in output and "RETRYING" not in output
    assert sum("GIVEN=" in command for command in commands) == 1
    assert ("Using module file" in output) is not pipelining
    assert len(commands) == 1 or not pipelining


def test_a_task_with_no_log_says_only_that_it_goes_on(tmp_path, server):
    with start(tmp_path, server, {"no_log": True}) as run:
        told = next(line for line in run.stdout if line.startswith("host.invalid, "))
        server.go_on.set()
        run.communicate()
    assert told.endswith(" s: still at work\n")


def test_a_missing_python_is_explained_by_ansible(tmp_path, server):
    output, _ = start(tmp_path, server, ansible_python_interpreter="/nowhere/python").communicate()
    assert "interpreter" in output.partition("FAILED!")[2] and "/nowhere/python" in output.partition("FAILED!")[2]


def test_every_private_module_loads_from_what_is_sent_and_without_ansible():
    """In check mode and with a spec that is not JSON, so that none of them gets as far as its work."""
    modules = [path for path in (launch.PLUGINS / "modules").glob("_*.py") if "serve(" in path.read_text()]
    scripts = [launch.script(path.stem, "", True) for path in modules]
    attempts = f"""
import json, sys
for script in {scripts}:
    try:
        exec(script, {{}})
    except json.JSONDecodeError:
        print("loaded")
    del sys.meta_path[0]
    for name in [name for name in sys.modules if name.startswith("slipway")]:
        del sys.modules[name]
assert "ansible" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-I"], input=attempts, capture_output=True, text=True)
    assert (done.stderr, done.stdout.split()) == ("", ["loaded"] * len(modules))


def test_what_is_sent_is_what_pythons_parser_finds_imported_even_inside_functions():
    def imports(path):
        nodes = [node for node in ast.walk(ast.parse(path.read_text())) if getattr(node, "level", 0)]
        named = [((node.module or "").removeprefix("module_utils").strip("."), node.names) for node in nodes]
        return {module or alias.name for module, aliases in named for alias in aliases}

    direct = {path.stem: imports(path) for path in sources.DIRECTORY.glob("*.py")}
    for path in (launch.PLUGINS / "modules").glob("_*.py"):
        wanted = imports(path)
        while more := set().union(*map(direct.get, wanted)) - wanted:
            wanted |= more
        assert set(sources.imported_by(path.read_text())) == wanted, path


@given(st.text(st.sampled_from('a "{}\\\n\r\x1bé')), st.text(st.sampled_from('a{"\n')))
def test_any_report_is_found_among_other_output_and_shown_as_one_plain_line(text, noise):
    report = f"{progress.MARK}{progress.json.dumps({'doing': text})}\n"
    assert ticker.last_report(f"{noise}{report}{report[:-3]}") == text
    assert ticker.line("s1", 8, text).isprintable()


def test_a_program_is_named_only_where_nothing_says_more():
    with progress.doing("running helm", minor=True):
        assert progress.current() == "running helm"
    with progress.doing("addon web"), progress.doing("waiting") as wait, progress.doing("running", minor=True):
        wait.detail = "0 of 2 ready"
        assert progress.current() == "addon web: waiting (0 of 2 ready)"
        wait.detail = "x" * (progress.LONGEST_DETAIL + 1)
        assert progress.current() == "addon web: waiting"
    assert progress.current() == ""
