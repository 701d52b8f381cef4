import signal
from pathlib import Path

import pytest
from folders import ROWS, parts
from hypothesis import HealthCheck, settings
from polars_itemsets import sink_closed
from polars_itemsets._cluster import writing
from polars_itemsets._engine.reading import reduction, stream

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A job in the background starts with Ctrl-C ignored, and the tests of Ctrl-C would never end.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the data in ../shared")
    return folder


@pytest.fixture
def reductions(monkeypatch):
    """Takes all lazy input for large, and lists the requests that it is reduced to."""
    made, reduced = [], reduction.Call.reduced
    monkeypatch.setattr(stream, "HELD_BYTES", 0)
    monkeypatch.setattr(stream, "BATCH_BYTES", 1)
    monkeypatch.setattr(stream, "_HEADROOM", 2**60)
    monkeypatch.setattr(
        reduction.Call, "reduced", lambda *all: made.append(reduced(*all)) or made[-1]
    )
    return made


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(writing, "LEAST_PART", 2e4)


@pytest.fixture
def finished(tmp_path, small_parts):
    sink_closed(ROWS, tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def unfinished(tmp_path, monkeypatch, small_parts):
    write = writing._write_part

    def write_three(staging, schema, name, *rest):
        if name >= "part-00003":
            raise KeyboardInterrupt
        return write(staging, schema, name, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "_write_part", write_three)
        sink_closed(ROWS, tmp_path / "out", threads=1)
    assert len(parts(tmp_path / "out")) == 3
    return tmp_path / "out"
