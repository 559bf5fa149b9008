import sys

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import process
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError


def test_input_and_environment_reach_the_program(monkeypatch):
    monkeypatch.setenv("KEPT", "a")
    monkeypatch.setenv("LC_ALL", "de_DE")
    result = process.run(["sh", "-c", "cat; echo $KEPT $ADDED $LC_ALL"], input="é ", env={"ADDED": "b"})
    assert result.stdout == "é a b C\n"


def test_a_failure_shows_stderr_but_neither_arguments_nor_stdout():
    argv = ["sh", "-c", "echo $0; printf 'no \\377' >&2; exit 3", "secret"]
    with pytest.raises(SlipwayError, match=r"^sh failed with status 3: no .$"):
        process.run(argv)
    assert process.run(argv, check=False).returncode == 3


def test_a_missing_program_and_a_timeout_are_errors_even_unchecked():
    with pytest.raises(SlipwayError, match="no-such-program is not installed"):
        process.run(["no-such-program"], check=False)
    with pytest.raises(SlipwayError, match="did not finish within"):
        process.run([sys.executable, "-c", "import signal; signal.pause()"], timeout=0.05, check=False)


def test_programs_are_found_off_the_path(tmp_path, monkeypatch):
    program = tmp_path / "tool"
    program.write_text("not a program")
    program.chmod(0o755)
    assert process.which("tool") is None
    monkeypatch.setattr(process, "SYSTEM_DIRECTORIES", (str(tmp_path),))
    assert process.which("tool") == str(program)
    with pytest.raises(SlipwayError, match="cannot be started"):
        process.run(["tool"])
