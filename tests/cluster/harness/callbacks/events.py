"""Notes what a run does, a JSON object a line, in the file that count-ssh also writes to."""

import json
import os
import sys

from ansible.plugins.callback import CallbackBase


def note(event, **fields):
    with open(os.environ["SLIPWAY_EVENTS"], "a") as stream:
        stream.write(json.dumps({"event": event, **fields}, default=str) + "\n")


def collection():
    """The directory that Ansible has taken Slipway's plugins from, behind a clone's links."""
    loaded = sys.modules.get("ansible_collections.slipway.k8s")
    return loaded and os.path.dirname(os.path.realpath(os.path.join(loaded.__path__[0], "plugins")))


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "events"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_start(self, playbook):
        note("playbook", name=os.path.basename(playbook._file_name))

    def v2_playbook_on_task_start(self, task, is_conditional):
        note("task", name=task.get_name())

    def v2_runner_on_failed(self, result, ignore_errors=False):
        note("failure", host=result._host.get_name(), message=result._result.get("msg", ""))

    def v2_playbook_on_stats(self, stats):
        recap = {host: stats.summarize(host) for host in stats.processed}
        note("end", recap=recap, data=stats.custom.get("_run", {}), collection=collection())
