"""Steps under real Ansible, through its ssh plugin: how they are started, and what is heard of them."""

import ast
import dataclasses
import http.server
import importlib.util
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base import progress
from ansible_collections.slipway.k8s.plugins.module_utils._host import binaries
from ansible_collections.slipway.k8s.plugins.module_utils._model.spec import Spec
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import launch, sources, ticker
from hypothesis import given
from hypothesis import strategies as st

MODULE_UTILS = "ansible_collections.slipway.k8s.plugins.module_utils"
COLLECTIONS = Path(__file__).parents[4] / "collections"
# Stands in for ssh: notes the command and runs it here. The one step that is called only reads a URL.
SSH = '#!/bin/sh\nfor command; do :; done\necho "$command" >>"$0.log"\nexec /bin/sh -c "$command"\n'
ACTION = """
from ansible_collections.slipway.k8s.plugins.module_utils._model.addon_steps import FetchManifests
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import action, run_state, ticker

ticker.FIRST_SECONDS = ticker.PAUSE_SECONDS = 0.2

class ActionModule(action.Action):
    def work(self, args, task_vars):
        run_state.put(["s3cret-name"], "secrets")
        spec = FetchManifests([args["url"]], limit=1 << 24, env={"no_proxy": "*"}, ca_certificates=[])
        return {"msg": f"fetched {len(str(self.call(spec, task_vars).output))} characters"}
"""
# Runs each script with a `serve` that loads the spec's class and function, and calls neither.
LOAD_ONLY = """
import importlib, json, sys, types

def load_only(kind, fields, check_mode):
    serve = sys.modules["slipway._steps.serve"]
    assert callable(serve.resolve(serve.resolve(kind).function))
    return kind.rpartition(".")[2]

def import_module(name):
    module = importlib.import_module(name)
    module.serve = load_only
    return module

for script in json.load(sys.stdin):
    launcher, _, call = script.rstrip().rpartition("\\n")
    scope = {}
    exec(launcher, scope)
    scope["importlib"] = types.SimpleNamespace(import_module=import_module, util=importlib.util)
    exec(call, scope)
    del sys.meta_path[0]
    for name in [name for name in sys.modules if name.startswith("slipway")]:
        del sys.modules[name]
assert "ansible" not in sys.modules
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


def modules(pattern):
    paths = (path for path in sources.DIRECTORY.glob(pattern) if path.stem != "__init__")
    return {f"{path.parent.name}.{path.stem}": path for path in sorted(paths)}


def spec_classes():
    for name in modules("_model/*.py"):
        module = importlib.import_module(f"{MODULE_UTILS}.{name}")
        for kind in vars(module).values():
            if (
                isinstance(kind, type)
                and issubclass(kind, Spec)
                and kind.__module__ == module.__name__ != Spec.__module__
            ):
                yield kind


def test_every_spec_and_its_function_load_from_what_is_sent_and_without_ansible():
    kinds = list(spec_classes())
    specs = [kind(*(None for _ in dataclasses.fields(kind))) for kind in kinds]
    scripts = json.dumps([launch.script(launch.pack(spec, True)).decode() for spec in specs])
    done = subprocess.run([sys.executable, "-I", "-c", LOAD_ONLY], input=scripts, capture_output=True, text=True)
    assert kinds and done.stderr == ""
    assert [json.loads(line)["slipway_answer"] for line in done.stdout.splitlines()] == [
        kind.__name__ for kind in kinds
    ]


def test_what_is_sent_is_what_pythons_parser_finds_imported_even_inside_functions():
    paths = modules("**/*.py")

    def imports(name):
        package = f"top.{name.rpartition('.')[0]}"
        for node in ast.walk(ast.parse(paths[name].read_text())):
            if getattr(node, "level", 0):
                target = importlib.util.resolve_name("." * node.level + (node.module or ""), package).removeprefix(
                    "top."
                )
                yield from [target] if target in paths else (f"{target}.{alias.name}" for alias in node.names)

    direct = {name: set(imports(name)) for name in paths}
    assert direct["_steps.serve"]
    for name in paths:
        wanted = {name}
        while more := set().union(*(direct[each] for each in wanted)) - wanted:
            wanted |= more
        assert set(sources.needed_by(name)) == wanted, name


@given(st.text(st.sampled_from('a "{}\\\n\r\x1bé')), st.text(st.sampled_from('a{"\n')))
def test_any_report_is_found_among_other_output_and_shown_as_one_plain_line(text, noise):
    report = f"{progress.MARK}{json.dumps({'doing': text})}\n"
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
