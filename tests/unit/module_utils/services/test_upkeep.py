"""Labels and taints, snapshots, and reading the operator's files."""

import os

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._backup import snapshots
from ansible_collections.slipway.k8s.plugins.module_utils._kube import nodes
from ansible_collections.slipway.k8s.plugins.module_utils._steps import survey

ROLE = "node-role.kubernetes.io/ingress"


def marked(node, labels, taints=()):
    """The node after the API has applied the merge patch."""
    patch = nodes.marks_patch(node, {"labels": labels, "taints": list(taints)})
    merged = {**node["metadata"]["labels"], **patch["metadata"]["labels"]}
    kept = {key: value for key, value in merged.items() if value is not None}
    return {"metadata": {**patch["metadata"], "labels": kept}, "spec": patch["spec"]}


def test_our_labels_are_set_changed_and_removed_and_no_others():
    node = {"metadata": {"labels": {"theirs": "x"}}}
    for labels in ({ROLE: "true", "tier": "gold"}, {ROLE: "true", "tier": "silver"}, {ROLE: ""}, {}):
        node = marked(node, labels)
        assert node["metadata"]["labels"] == {"theirs": "x", **labels}
    node["metadata"]["labels"]["tier"] = "by hand"
    assert marked(node, {}) == node


def test_our_taints_are_set_changed_and_removed_and_no_others():
    theirs = {"key": "gpu", "effect": "NoExecute", "timeAdded": "then"}
    node = {"metadata": {"labels": {}}, "spec": {"taints": [theirs]}}
    ours = {"key": "gpu", "effect": "NoSchedule"}
    for taints in ([{**ours, "value": "a"}], [{**ours, "value": "b"}], [ours], []):
        node = marked(node, {}, taints)
        assert node["spec"]["taints"] == [theirs, *taints]


@pytest.mark.parametrize(("retention", "gone"), [(0, 0), (1, 2), (2, 1), (5, 0)])
def test_retention_takes_only_this_servers_oldest(retention, gone):
    ours = ["e.s-s1-999.tar.gz", "e.s-s1-1000.tar", "e.s-s1-1001.tar"]
    others = ["e.s-s1-2-5.tar", "e.s-s10-5.tar", "exs-s1-5.tar", "e.s-s1-5.tar.keep", "manual-s1-5.tar"]
    assert snapshots.expired([*others, *reversed(ours)], "e.s-s1-", retention) == ours[:gone]


@pytest.mark.parametrize(
    ("content", "text", "error"),
    [
        ("é: 1\r\n".encode(), "é: 1\r\n", None),
        ("é: 1".encode("utf-16"), "é: 1", None),
        (b"", "", None),
        ("é".encode("latin-1"), None, "is not UTF-8 text"),
        (b"x" * (survey.LARGEST_FILE + 1), None, "is larger than 1 MiB"),
    ],
    ids=["crlf", "utf-16", "empty", "latin-1", "large"],
)
def test_a_file_is_read_or_its_problem_is_named(tmp_path, content, text, error):
    (tmp_path / "file").write_bytes(content)
    assert survey.read(f"{tmp_path}/file") == {"kind": "file", "text": text, "error": error, "entries": {}}


def test_a_directory_is_read_one_level_deep_and_a_pipe_is_not_opened(tmp_path):
    (tmp_path / "below/deeper").mkdir(parents=True)
    (tmp_path / "a.yaml").write_text("a")
    (tmp_path / "link.yaml").symlink_to("a.yaml")
    os.mkfifo(tmp_path / "pipe")
    entries = survey.read(str(tmp_path))["entries"]
    assert entries["a.yaml"]["text"] == entries["link.yaml"]["text"] == "a"
    assert (entries["below"]["kind"], entries["below"]["entries"]) == ("directory", {})
    assert entries["pipe"]["error"] == "is not a regular file"
    assert survey.read(f"{tmp_path}/a.yaml/below")["kind"] == "missing"
    for number in range(survey.MOST_ENTRIES):
        (tmp_path / str(number)).touch()
    assert "more than" in survey.read(str(tmp_path))["error"]
