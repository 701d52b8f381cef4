"""The command as a process: pipes, signals and full disks, on a result that has no end."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from subprocess import PIPE

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture
def endless(tmp_path):
    """Each row lacks one of 60 items, so nearly all 2^60 itemsets are closed."""
    path = tmp_path / "in.dat"
    path.write_text(
        "".join(" ".join(str(i) for i in range(60) if i != row) + "\n" for row in range(60))
    )
    return path


@contextmanager
def started(*arguments, **options):
    command = [sys.executable, "-m", "polars_itemsets", *map(str, arguments)]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("format", ["fimi", "csv", "arrow", "parquet"])
def test_a_closed_pipe_is_quiet(endless, format):
    with started("mine", endless, "--output-format", format) as process:
        assert len(process.stdout.read(1000)) == 1000
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("name", ["out.txt", "out.parquet"])
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_stopped_run_leaves_the_earlier_file(endless, name, stop, status):
    out = endless.with_name(name)
    out.write_text("earlier")

    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A job in the background ignores it.

    with started("mine", endless, "-o", out, preexec_fn=hear_ctrl_c) as process:
        while not any(path.stat().st_size for path in out.parent.glob(".*.partial")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        assert process.wait(30) == status
        assert b"Traceback" not in process.stderr.read()
    assert (sorted(out.parent.iterdir()), out.read_text()) == ([endless, out], "earlier")


@pytest.mark.parametrize("name", ["out.txt", "out.parquet"])
def test_a_file_that_cannot_grow_is_one_message(endless, name):
    def limit_file_size():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    with started(
        "mine", endless, "-o", endless.with_name(name), preexec_fn=limit_file_size
    ) as process:
        assert process.wait(30) == 1
        (message,) = process.stderr.read().splitlines()
    assert b"File too large" in message
    assert list(endless.parent.iterdir()) == [endless]


def test_start_up_imports_nothing_heavy():
    code = "import sys, polars_itemsets.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "polars" in modules
    assert not {"numpy", "pandas", "pyarrow", "altair", "dask", "distributed"} & set(modules)
