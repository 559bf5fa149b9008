"""Reading the operator's files."""

import os

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._steps import survey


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
