"""Whatever happens to the compile cache, the answer is that of the source."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from stockboost.engine.compiler import kernel

@kernel
def answer(number):
    return number + {}
"""
CALL = """
import sample
{}
print(sample.answer(1))
"""


@pytest.fixture
def run(tmp_path):
    """Call a kernel that adds `step` in a new process. Gives its answer, and whether it was compiled."""
    source = tmp_path / "sample.py"

    def call(step=1, before=""):
        if not source.exists() or source.read_text() != KERNEL.format(step):
            source.write_text(KERNEL.format(step))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
        command = [sys.executable, "-B", "-c", CALL.format(before)]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        return int(done.stdout.split()[-1]), "data loaded" not in done.stdout

    return call


def test_a_damaged_cache_costs_one_compile(run, tmp_path):
    assert run() == (2, True)
    damages = {"nbi": lambda _: b"", "nbc": lambda code: code[:900] + bytes(200) + code[1100:]}
    for suffix, damage in damages.items():
        [file] = tmp_path.rglob(f"*.{suffix}")
        file.write_bytes(damage(file.read_bytes()))
        assert run() == (2, True)
    assert run() == (2, False)


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_a_failed_write_never_brings_back_the_old_code(run):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    assert [run(1)[0], run(5, full_disk)[0], run(5)[0]] == [2, 6, 6]
