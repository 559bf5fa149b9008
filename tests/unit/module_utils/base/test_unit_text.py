import re

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.unit_text import environment_file, exec_line, path_value
from hypothesis import given
from hypothesis import strategies as st

WORDS = st.text(st.sampled_from("%$\"'\\;# \t\r\n-ax{}") | st.characters(codec="utf-8", exclude_characters="\0"))


def read_as_systemd(text):
    """Join lines, split into words, unescape, then expand: the order of systemd.service(5)."""
    line = text.replace(" \\\n", " ")
    assert "\n" not in line
    words = []
    for quoted, plain in re.findall(rb'"((?:[^"\\]|\\.)*)"|(\S+)', line.encode()):
        assert plain != b";"
        assert not set(plain) & set(b"'\"\\")
        word = plain or re.sub(rb"\\x(..)|\\(.)", lambda hit: hit[2] or bytes([int(hit[1], 16)]), quoted)
        words.append(re.sub(rb"%%|\$\$|[%$].?", lambda hit: {b"%%": b"%", b"$$": b"$"}.get(hit[0], b""), word).decode())
    return words


@given(st.lists(WORDS))
def test_every_word_arrives_unchanged(words):
    assert read_as_systemd(exec_line(["/opt/my bin/x", *words])) == ["/opt/my bin/x", *words]


def test_flags_get_a_line_each():
    text = exec_line(["/bin/x", "run", ";", "--prefix=$corp%i:", '--say=a "b"\n'])
    assert text == '/bin/x run ";" \\\n  --prefix=$$corp%%i: \\\n  "--say=a \\"b\\"\\x0a"'


@pytest.mark.parametrize("argv", [[], ["x"], ["-/bin/x"], ["/a$b/x"], ["/bin/x", "a\0"]])
def test_commands_that_systemd_cannot_run_are_refused(argv):
    with pytest.raises(SlipwayError):
        exec_line(argv)


def test_environment_is_quoted_and_sorted():
    text = environment_file({"B": 'a "$x" `y` \\ %i\nz', "A": True, "C": ""})
    assert text == 'A="true"\nB="a \\"\\$x\\" \\`y\\` \\\\ %i\nz"\nC=""\n'


@pytest.mark.parametrize("env", [{"A=hunter2": ""}, {"1A": "x"}, {"A": "hunter2\0"}, {"A": ["hunter2"]}, {"A": None}])
def test_bad_environment_is_refused_without_its_value(env):
    with pytest.raises(SlipwayError) as caught:
        environment_file(env)
    assert "hunter2" not in str(caught.value)


def test_paths_keep_spaces_and_escape_specifiers():
    assert path_value("/srv/100% $mine/env") == "/srv/100%% $mine/env"


@pytest.mark.parametrize("path", ["env", "/a\nExecStart=/b", "/a\\", "/a ", "/a*"])
def test_paths_that_systemd_would_misread_are_refused(path):
    with pytest.raises(SlipwayError):
        path_value(path)
