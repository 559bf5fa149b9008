import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._kube import follower as following
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError


def thing(name, value, version="1"):
    return {"metadata": {"name": name, "resourceVersion": version}, "value": value}


def page(*items):
    return [{"metadata": {"resourceVersion": "1"}, "items": items}]


class Script:
    """Plays the API, one answer per list or watch, and the stop event, which is set when the answers run out."""

    def __init__(self, answers):
        self.answers, self.calls, self.waits, self.told = list(answers), [], [], []

    def watch(self, path, version):
        self.calls.append(version)
        answer = self.answers.pop(0)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def pages(self, path, size):
        return self.watch(path, "list")

    def close(self):
        pass

    def is_set(self):
        return not self.answers or len(self.waits) > 20

    def wait(self, seconds):
        self.waits.append(seconds)
        return self.is_set()


@pytest.fixture
def follow(monkeypatch):
    def follow(*answers, cert_file=__file__):
        script = Script(answers)
        monkeypatch.setattr(following, "Api", lambda *_: script)
        follower = following.Follower(
            {"url": "", "ca_file": "", "cert_file": cert_file},
            "/things",
            lambda item: item["value"],
            lambda: script.told.append((follower.objects, follower.problem)),
        )
        follower.run(script)
        return script

    return follow


def test_only_changes_are_told_and_a_watch_resumes_at_its_bookmark(follow):
    events = [("MODIFIED", thing("a", 1)), ("ADDED", thing("b", 2)), ("DELETED", thing("a", 1))]
    events.append(("BOOKMARK", {"metadata": {"resourceVersion": "9"}}))
    script = follow(page(thing("a", 1)), [{"type": kind, "object": item} for kind, item in events], [])
    assert script.told == [({"a": 1}, ""), ({"a": 1, "b": 2}, ""), ({"b": 2}, "")]
    assert script.calls == ["list", "1", "9"]


def test_an_outage_keeps_what_was_known_and_backs_off_within_bounds(follow):
    script = follow(page(thing("a", 1)), *[ApiError("away")] * 8, page(), [])
    assert script.told == [({"a": 1}, ""), ({"a": 1}, "away"), ({}, "")]
    assert script.waits[-1] < max(script.waits) <= 4
    assert len(set(script.waits[4:8])) == 4, "nodes that lost the API together must not come back together"


def test_the_wait_is_as_long_as_a_busy_server_asks(follow):
    script = follow(ApiError("busy", 429, retry_after=7), page(), [])
    assert 7 <= script.waits[0] <= 14


def test_expiry_is_no_problem_and_a_refused_watch_is_one_problem(follow):
    assert follow(page(), ApiError("old", 410), page(), []).told == [({}, "")]
    assert follow(*[page(), ApiError("no", 403)] * 3).told == [({}, ""), ({}, "no")]


def test_a_malformed_answer_does_not_end_the_thread(follow):
    assert follow([{}], page(), []).told[-1] == ({}, "")


def test_nothing_is_asked_before_the_certificate_exists(follow, tmp_path):
    script = follow(page(), cert_file=str(tmp_path / "absent"))
    assert (script.calls, len(script.told)) == ([], 1)
