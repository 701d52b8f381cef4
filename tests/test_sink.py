"""Writing a folder, and resuming it."""

import errno
import io
import os
import shutil
import sys
import threading
from pathlib import Path

import polars as pl
import pytest
from folders import (
    ROWS,
    SALES,
    UNFINISHED,
    assert_same_itemsets,
    parts,
    python,
    snapshot,
    wait_until,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from polars_itemsets import _native, mine_closed, sink_closed
from polars_itemsets._cluster import manifest, writing

pytestmark = pytest.mark.usefixtures("small_parts")


@settings(max_examples=30)
@given(
    rows=st.lists(st.lists(st.integers(0, 9), max_size=8), max_size=25),
    options=st.fixed_dictionaries(
        {},
        optional={
            "minlen": st.integers(1, 3),
            "maxlen": st.integers(3, 6),
            "min_support": st.sampled_from([2, 3, 0.2]),
            "multiset": st.just(True),
            "containing": st.just([1]),
            "ignore": st.just([2, 3]),
            "weight": st.just("weight"),
            "group_by": st.just("shop"),
            "row_ids": st.sampled_from([True, "name"]),
            "algorithm": st.sampled_from(["prefix_tree", "tripleeye"]),
            "threads": st.integers(1, 3),
        },
    ),
)
def test_the_folder_holds_what_mine_closed_finds(tmp_path_factory, rows, options):
    data = pl.DataFrame({"items": pl.Series(rows, dtype=pl.List(pl.Int64))}).with_columns(
        weight=pl.int_range(pl.len()) % 3,
        shop=(pl.int_range(pl.len()) % 2).cast(pl.String),
        name=pl.format("row {}", pl.int_range(pl.len())),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writing, "LEAST_PART", 3e3)
        found = sink_closed(data, tmp_path_factory.mktemp("out"), **options)
    assert_same_itemsets(found, mine_closed(data, **options))


def test_the_textbook_miners_write_too(tmp_path):
    found = sink_closed(ROWS, tmp_path, algorithm="textbook_tripleeye")
    assert_same_itemsets(found, mine_closed(ROWS))


def test_a_second_call_resumes_and_keeps_the_finished_parts(unfinished):
    kept = {name: seen for name, seen in snapshot(unfinished).items() if name.startswith("part-00")}
    assert_same_itemsets(sink_closed(ROWS, unfinished, threads=3), mine_closed(ROWS))
    assert kept.items() <= snapshot(unfinished).items()
    others = {path.name for path in set(unfinished.iterdir()) - set(parts(unfinished))}
    assert others == {"_manifest.parquet", "_SUCCESS"}


def test_a_run_killed_before_its_manifest_starts_again(tmp_path):
    (tmp_path / f".writing-{'0' * 32}").mkdir()
    (tmp_path / f".writing-{'0' * 32}" / "half.tmp").write_text("PAR1")
    (tmp_path / UNFINISHED).write_text("unfinished")
    sink_closed(ROWS, tmp_path)
    assert_same_itemsets(pl.scan_parquet(tmp_path), mine_closed(ROWS))


@pytest.mark.parametrize(
    "name", ["notes.txt", "part-00000.parquet", "_manifest.parquet", "_SUCCESS", ".git"]
)
@pytest.mark.parametrize("is_parquet", [False, True])
def test_a_folder_with_other_files_is_refused_and_untouched(tmp_path, name, is_parquet):
    SALES.write_parquet(tmp_path / name) if is_parquet else (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(FileExistsError, match=name):
        sink_closed(ROWS, tmp_path)
    assert snapshot(tmp_path) == before


def test_a_file_put_among_our_parts_is_refused(unfinished):
    SALES.write_parquet(unfinished / "part-09999.parquet")
    before = snapshot(unfinished)
    with pytest.raises(FileExistsError, match="part-09999"):
        sink_closed(ROWS, unfinished)
    assert snapshot(unfinished) == before


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [(_native, "VERSION", "99.0"), (_native, "BUILD", "other"), (writing, "VALUE_COST", 5)],
)
def test_parts_of_two_builds_never_mix(unfinished, monkeypatch, module, name, value):
    monkeypatch.setattr(module, name, value)
    before = snapshot(unfinished)
    with pytest.raises(ValueError, match="left unfinished by another build"):
        sink_closed(ROWS, unfinished)
    assert snapshot(unfinished) == before


def test_a_later_call_takes_the_folder_over(tmp_path, monkeypatch):
    write = writing._write_part

    def write_after_another_call(*arguments):
        if writing._write_part is not write:
            monkeypatch.setattr(writing, "_write_part", write)
            sink_closed(ROWS, tmp_path)
        return write(*arguments)

    monkeypatch.setattr(writing, "_write_part", write_after_another_call)
    with pytest.raises(RuntimeError, match="taken over"):
        sink_closed(ROWS, tmp_path, threads=1)
    assert_same_itemsets(pl.scan_parquet(tmp_path), mine_closed(ROWS))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_named_and_the_run_resumes(unfinished, monkeypatch):
    real_open = Path.open

    def open_on_full_disk(path, mode="r", *rest, **options):
        in_task = threading.current_thread() is not threading.main_thread()
        return io.FileIO("/dev/full", "w") if in_task else real_open(path, mode, *rest, **options)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*resume") as full:
        patch.setattr(Path, "open", open_on_full_disk)
        sink_closed(ROWS, unfinished)
    assert full.value.errno == errno.ENOSPC
    assert len(parts(unfinished)) == 3
    assert_same_itemsets(sink_closed(ROWS, unfinished), mine_closed(ROWS))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_stops_a_part_that_would_never_end(tmp_path):
    script = """
writing.LEAST_PART = 1e30
try:
    sink_closed(random_rows(300, 90, 0.9), sys.argv[1])
except KeyboardInterrupt:
    print("interrupted")
"""
    with python(script, tmp_path) as driver:
        try:
            wait_until(lambda: parts_begun(tmp_path))
            driver.send_signal(2)
            assert driver.communicate(timeout=60)[0] == "interrupted\n"
        finally:
            driver.kill()
    assert {path.name for path in tmp_path.iterdir()} == {"_manifest.parquet", UNFINISHED}


def parts_begun(folder):
    return (folder / "_manifest.parquet").exists() and any(folder.glob(".writing-*/*.tmp"))


def test_paths_are_taken_literally(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = sink_closed(SALES, "new/shop=1/[a]*")
    monkeypatch.chdir(tmp_path / "new")
    assert_same_itemsets(found, mine_closed(SALES))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"path": "s3://bucket/out"}, ValueError, "shared file system"),
        ({"path": ""}, ValueError, "must be a folder"),
        ({"path": 3}, TypeError, "`path`"),
        ({"path": __file__}, NotADirectoryError, "is a file"),
        ({"top_k": 3}, TypeError, "does not take `top_k`"),
        ({"items": "nothing"}, ValueError, "nothing"),
        ({"client": "tcp://127.0.0.1:8786"}, TypeError, r"Client\(address\)"),
    ],
)
def test_bad_arguments_create_nothing(tmp_path, monkeypatch, arguments, error, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        sink_closed(SALES, **{"path": "out", **arguments})
    assert not any(tmp_path.iterdir())


def test_a_client_without_dask_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r"polars-itemsets\[dask\]"):
        sink_closed(ROWS, tmp_path, client=object())


def cut_to(size):
    return lambda part, _: part.write_bytes(part.read_bytes()[:size])


def from_another_result(part, _):
    other = part.parents[1] / "other"
    sink_closed(ROWS, other, min_support=2)
    shutil.copy(other / part.name, part)


DAMAGES = {
    "deleted": lambda part, _: part.unlink(),
    "emptied": cut_to(0),
    "cut to its mark": cut_to(4),
    "cut by a byte": cut_to(-1),
    "zeroed": lambda part, _: part.write_bytes(bytes(part.stat().st_size)),
    "its neighbour": lambda part, neighbour: shutil.copy(neighbour, part),
    "of another result": from_another_result,
    "other Parquet": lambda part, _: SALES.write_parquet(part),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("state", ["finished", "unfinished"])
def test_a_damaged_part_alone_is_written_again(request, state, damage):
    folder = request.getfixturevalue(state)
    neighbour, part, *others = parts(folder)
    DAMAGES[damage](part, neighbour)
    kept = {path.name: snapshot(folder)[path.name] for path in [neighbour, *others]}
    assert_same_itemsets(sink_closed(ROWS, folder), mine_closed(ROWS))
    assert_same_itemsets(pl.scan_parquet(folder), mine_closed(ROWS))
    assert kept.items() <= snapshot(folder).items()


@pytest.mark.parametrize("killed", [False, True])
def test_a_damaged_folder_of_another_build_is_written_anew(finished, monkeypatch, killed):
    def killed_at_the_manifest(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(_native, "BUILD", "other")
    monkeypatch.setattr(writing, "LEAST_PART", 1e5)
    before, earlier = snapshot(finished), parts(finished)
    sink_closed(ROWS, finished)
    assert snapshot(finished) == before

    earlier[1].write_bytes(b"")
    if killed:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(manifest.Manifest, "write", killed_at_the_manifest)
            sink_closed(ROWS, finished)
        assert (finished / UNFINISHED).exists()
    assert_same_itemsets(sink_closed(ROWS, finished), mine_closed(ROWS))
    assert_same_itemsets(pl.scan_parquet(finished), mine_closed(ROWS))
    assert len(parts(finished)) < len(earlier)


def test_a_part_that_cannot_be_opened_is_not_written_over(finished, monkeypatch):
    real_open, before = Path.open, snapshot(finished)

    def open_failing(path, *rest, **options):
        if path.name == "part-00001.parquet":
            raise OSError(errno.EIO, "Input/output error", str(path))
        return real_open(path, *rest, **options)

    monkeypatch.setattr(Path, "open", open_failing)
    with pytest.raises(OSError, match="part-00001"):
        sink_closed(ROWS, finished)
    assert snapshot(finished) == before


def test_a_file_system_that_remembers_failed_lookups(tmp_path, monkeypatch):
    """As NFS does, when it is a worker on another machine that then writes the file."""
    real_stat, absent = os.stat, set()

    def stat(path, **options):
        if str(path) in absent:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", str(path))
        try:
            return real_stat(path, **options)
        except FileNotFoundError:
            if str(path).endswith(".parquet"):
                absent.add(str(path))
            raise

    monkeypatch.setattr(os, "stat", stat)
    assert_same_itemsets(sink_closed(ROWS, tmp_path), mine_closed(ROWS))


def test_what_the_system_leaves_in_a_folder_is_passed_over(tmp_path):
    names = [
        ".DS_Store",
        "Thumbs.db",
        "Desktop.ini",
        "._part-00000.parquet",
        ".nfs00a1",
        "lost+found",
    ]
    for name in names:
        (tmp_path / name).write_text("theirs")
    sink_closed(ROWS, tmp_path)
    before = snapshot(tmp_path)
    assert_same_itemsets(sink_closed(ROWS, tmp_path), mine_closed(ROWS))
    assert snapshot(tmp_path) == before
    assert before.keys() > set(names)
