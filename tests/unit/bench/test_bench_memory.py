import subprocess
import sys

import pytest

from bench import memory

HOLD = "import sys; held = b'x' * int(sys.argv[1]) * 10**6; print(flush=True); sys.stdin.read()"


@pytest.mark.parametrize("megabytes", [10, 60])
def test_the_figures_are_of_the_descendants_however_large_the_caller_is(megabytes):
    ballast = b"x" * 150 * 10**6
    argv = ["timeout", "60", sys.executable, "-c", HOLD, str(megabytes)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        figures = memory.total(process.pid), memory.largest(process.pid)
    del ballast
    assert all(megabytes < figure < megabytes + 40 for figure in figures), figures


def test_a_process_that_has_ended_has_no_memory():
    with subprocess.Popen(["true"]) as process:
        pass
    assert (memory.total(process.pid), memory.largest(process.pid)) == (0, 0)
