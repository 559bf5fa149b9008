from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible.remote import call_quietly


def action_that(execute):
    return SimpleNamespace(
        _play_context=SimpleNamespace(no_log=False),
        _connection=SimpleNamespace(_play_context=SimpleNamespace(no_log=False)),
        _task=SimpleNamespace(no_log=None),
        _execute_module=execute,
    )


def settings(action):
    return [holder.no_log for holder in (action._play_context, action._connection._play_context, action._task)]


def test_logging_is_off_for_the_call_alone_even_if_it_raises():
    def execute(**_):
        raise ConnectionError(settings(action))

    action = action_that(execute)
    with pytest.raises(ConnectionError, match="True, True, True"):
        call_quietly(action, "module", {}, {})
    assert settings(action) == [False, False, None]


def test_arguments_and_unparsed_results_are_dropped():
    raw = {"failed": True, "invocation": {"key": "hunter2"}, "module_stdout": 'Killed\n{"key": "hunter2'}
    assert call_quietly(action_that(lambda **_: raw), "module", {}, {}) == {"failed": True, "module_stdout": "Killed"}
