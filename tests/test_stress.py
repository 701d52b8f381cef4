"""What could kill or hang a process, each in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc and sets rlimits")

HANG_SECONDS = 120
PRELUDE = """
import os, resource, signal, sys, threading, time
from pathlib import Path
import polars as pl
import pytest
from oracle import all_but_one, random_baskets
from polars_itemsets import *

def memory(field):
    return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0]) * 1024

def cap_memory(room):
    resource.setrlimit(resource.RLIMIT_AS, (memory("VmSize") + room,) * 2)

def search_threads():
    count = 0
    for name in Path("/proc/self/task").glob("*/comm"):
        try:
            count += name.read_text() == "itemsets\\n"
        except OSError:
            pass
    return count

def wait_until(condition):
    while not condition():
        time.sleep(0.01)

def assert_well():
    wait_until(lambda: search_threads() == 0)
    assert mine_closed(all_but_one(15), threads=2).height == 2**15 - 2

# Unreachable bounds, which prune nothing, keep this search busy and its result empty.
ENDLESS = all_but_one(64).with_columns(weight=2)
NOTHING = {"weight": "weight", "min_support": 65, "max_support": 65}
"""


def run(script, *arguments, stderr=subprocess.PIPE):
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(script), *arguments],
        env=os.environ | {"PYTHONPATH": path, "POLARS_MAX_THREADS": "2"},
        stderr=stderr,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_exploding_results_with_default_settings():
    run("""
        assert_well()
        cap_memory(500 << 20)
        for mine in mine_closed, mine_frequent:
            with pytest.raises(ResultTooLargeError):
                mine(all_but_one(50), min_support=1)
        with pytest.raises(ResultTooLargeError):
            mine_maximal(all_but_one(50), min_support=25)
        with pytest.raises(pl.exceptions.ComputeError, match="would pass `memory_limit`"):
            all_but_one(50).select(closed_itemsets("items"))
        assert_well()
    """)


@pytest.mark.parametrize(
    "call",
    [
        "mine_closed(data)",
        "mine_closed(data, sort=False)",
        "mine_closed(data, row_ids='name', sort=False)",
        "mine_closed(data, top_k=10**9)",
        "mine_closed(data.cast({'items': pl.List(pl.Float64)}), sort=False)",
        "mine_closed(groups, group_by='key')",
        "mine_closed(all_but_one(40).select(pl.all() * 1000).cast(pl.List(str)), top_k=10**9)",
        "groups.group_by('key').agg(closed_itemsets('items'))",
    ],
)
def test_results_that_outgrow_the_address_space(call):
    """These are too near the limit to be refused on a sample."""
    run(f"""
        data = all_but_one(22).with_columns(name=pl.lit("a row"))
        groups = all_but_one(12).join(pl.select(key=pl.int_range(3000)), how="cross")
        groups.head(99).group_by("key").agg(closed_itemsets("items"))
        assert_well()
        cap_memory(400 << 20)
        before = memory("VmRSS")
        with pytest.raises((ResultTooLargeError, pl.exceptions.ComputeError), match="memory_limit"):
            {call}
        # Allocators keep small blocks: those of the groups, 75 MB, and of Polars' copy of them.
        assert memory("VmRSS") < before + (175 << 20)
        assert_well()
    """)


def test_ctrl_c_stops_each_search():
    run("""
        calls = [
            lambda: count_closed(ENDLESS),
            lambda: count_closed(ENDLESS, threads=1, algorithm="tripleeye"),
            lambda: count_closed(ENDLESS, algorithm="textbook_prefix_tree"),
            lambda: count_closed(ENDLESS, algorithm="textbook_tripleeye"),
            lambda: closed_spectrum(ENDLESS, group_by=pl.int_range(64) // 60),
            lambda: mine_closed(ENDLESS, **NOTHING),
            lambda: mine_closed(ENDLESS, top_k=5, **NOTHING),
            lambda: mine_maximal(ENDLESS, **NOTHING),
            lambda: mine_frequent(ENDLESS, **NOTHING),
            lambda: scan_closed(ENDLESS).select(pl.len()).collect(),
            lambda: scan_closed(ENDLESS, **NOTHING).collect(),
            lambda: scan_closed(ENDLESS, **NOTHING).collect(engine="in-memory"),
        ]
        for number, call in enumerate(calls):
            print(number, file=sys.stderr)
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                try:
                    call()
                finally:
                    time.sleep(0.01)  # A Polars query raises once itself, and once through Python.
            assert_well()
    """)


def test_signals_are_served_in_every_phase():
    """A handler raises at its first call, then its second, its fourth ..., until mining ends."""
    run("""
        at = pl.int_range(400_000)
        items = pl.concat_list(at, at // 2 + 10**6, at % 50 + 10**7)
        data = pl.select(items=items.cast(pl.List(str)))
        whole, left = mine_closed(data, row_ids=True), 0

        def handler(*_):
            global left
            left -= 1
            if left == 0:
                raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        for interrupts in range(20):
            try:
                left = 2**interrupts
                found = mine_closed(data, row_ids=True)
                to_spare, left = left, 0
                break
            except KeyboardInterrupt:
                pass
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert to_spare > 0, "an interrupt was swallowed"
        # Signals that wait for Rust to return come as one, so the fourth would never arrive.
        assert interrupts >= 3
        assert found.equals(whole)
        assert_well()
    """)


def test_the_threads_of_a_scan_end_with_its_reader():
    run("""
        def fail(_):
            raise ZeroDivisionError

        scan = scan_closed(ENDLESS, threads=3)
        for engine in "streaming", "in-memory":
            assert scan.head(200_000).collect(engine=engine).height == 200_000
            assert_well()
        assert scan.filter(length=9).head(1).collect().height == 1
        assert_well()
        with pytest.raises(ZeroDivisionError):
            scan.map_batches(fail, streamable=True).collect(engine="streaming")
        assert_well()
    """)


def test_a_scan_needs_less_memory_than_its_result():
    run("""
        before = memory("VmHWM")
        scan = scan_closed(all_but_one(23)).select(pl.col("itemset").list.len().sum())
        assert scan.collect(engine="streaming").item() == 23 * (2**22 - 1)
        assert memory("VmHWM") < before + (250 << 20), "the result has 900 MB"
    """)


def test_plugins_copy_neither_itemsets_for_each_row_nor_categories_for_each_chunk():
    run("""
        assert_well()
        cap_memory(4 << 30)
        names = pl.int_range(300_000).cast(str).cast(pl.Categorical)
        data = pl.select(items=pl.concat_list(names))
        chunked = pl.concat(data.iter_slices(100), rechunk=False).lazy()
        before = memory("VmHWM")
        matches = matching_itemsets("items", data["items"].head(10_000)).list.len().sum()
        assert data.lazy().select(matches).collect(engine="streaming").item() == 10_000
        assert chunked.select(closed_itemsets("items")).collect().height == data.height
        assert memory("VmHWM") < before + (400 << 20)
    """)


@pytest.mark.parametrize("algorithm", ["auto", "prefix_tree", "tripleeye"])
def test_deep_and_wide_data_on_a_small_stack(algorithm):
    run(f"""
        from concurrent.futures import ThreadPoolExecutor

        stairs = pl.select(items=pl.int_ranges(pl.int_range(1, 4_001), dtype=pl.Int16))
        wide = pl.select(items=pl.int_ranges(pl.Series([10**6, 3])))
        threading.stack_size(128 << 10)
        with ThreadPoolExecutor(1) as pool:
            for threads in 1, 2:
                call = pool.submit(mine_closed, stairs, algorithm={algorithm!r}, threads=threads)
                assert call.result()["itemset"].equals(stairs["items"])
                assert call.result()["support"].to_list() == list(range(4_000, 0, -1))
            found = pool.submit(mine_closed, wide, algorithm={algorithm!r}, threads=1).result()
            assert found["itemset"].equals(wide["items"].reverse())
    """)


def test_many_python_threads():
    run("""
        from concurrent.futures import ThreadPoolExecutor

        data = random_baskets(1, 60, 30, 0.55)
        whole = mine_closed(data)
        calls = [
            lambda: mine_closed(data, threads=3).equals(whole),
            lambda: data.select(closed_itemsets("items")).unnest("items").equals(whole),
            lambda: count_closed(data, threads=2) == whole.height,
            lambda: scan_closed(data).collect().height == whole.height,
        ]
        with ThreadPoolExecutor(12) as pool:
            assert all(pool.map(lambda call: call(), calls * 12))
        assert_well()
    """)


def test_fork_after_a_first_call():
    run("""
        import multiprocessing

        numbers = random_baskets(1, 60, 30, 0.55).with_columns(id=pl.int_range(60) / 2, n=2)
        frames = [numbers.cast({"items": pl.List(dtype)}) for dtype in (pl.Int8, str, pl.Float64)]
        frames.append(pl.concat([frames[1].cast({"items": pl.List(pl.Categorical)})] * 2))
        frames.append(numbers.select(pl.col("items").list.eval(pl.struct(pl.element())), "id", "n"))
        items = [frame["items"][0][0] for frame in frames]

        def mine(at):
            found = mine_closed(frames[at], ignore=items[at], row_ids="id", weight="n", threads=2)
            return found.height, count_closed(frames[at], threads=2)

        sizes = list(map(mine, range(len(frames))))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(mine, range(len(frames))).get(60) == sizes
    """)


def test_a_thousand_calls_leave_nothing_behind():
    run("""
        data = all_but_one(10).cast(pl.List(str)).with_columns(key=1)

        def calls(rounds):
            for _ in range(rounds):
                mine_closed(data, row_ids=True, group_by="key")
                data.select(closed_itemsets("items"))
                scan_closed(data).head(1).collect()
                closed_spectrum(data)
                with pytest.raises(ResultTooLargeError):
                    mine_closed(data, memory_limit=50_000)
            assert_well()
            return memory("VmRSS"), len(os.listdir("/proc/self/task"))

        (memory_before, threads_before), (memory_after, threads_after) = calls(50), calls(200)
        assert memory_after < memory_before + (12 << 20), "a round's results have 300 kB"
        assert threads_after <= threads_before + 4, "Polars starts some as it needs them"
    """)


SLOW_SEARCH = """
    from polars_itemsets._runtime import run

    run._QUIET_SECONDS = float(sys.argv[2])
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        count_closed(ENDLESS, threads=1, progress=eval(sys.argv[1]))
"""


def on_a_terminal(*arguments):
    import pty
    import termios

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    os.write(terminal, b">")
    run(SLOW_SEARCH, *arguments, stderr=terminal)
    shown = os.read(screen, 1 << 16).decode(errors="replace")
    os.close(screen)
    os.close(terminal)
    return shown[1:]


def test_the_bar_shows_on_a_terminal_once_a_search_proves_long():
    assert on_a_terminal("None", "60") == ""
    shown = on_a_terminal("None", "0.05")
    assert "%|" in shown
    assert " itemsets" in shown
    assert shown.split("\r")[-2].strip() == "", "it is wiped at the end"


def test_no_bar_goes_into_a_pipe_unless_asked_for():
    assert run(SLOW_SEARCH, "None", "0") == ""
    assert " itemsets" in run(SLOW_SEARCH, "True", "60")


def test_very_long_itemsets_are_refused_or_streamed_a_few_at_a_time():
    run("""
        shared = pl.int_range(100, 100_000, dtype=pl.Int32, eager=True)
        own = (pl.Series([j for j in range(11) if j != i], dtype=pl.Int32) for i in range(11))
        rows = pl.Series([pl.concat([shared, items]) for items in own])
        assert_well()
        before = memory("VmHWM")
        with pytest.raises(ResultTooLargeError):
            mine_closed(rows, memory_limit=10**7)
        assert scan_closed(rows).select(pl.len()).collect(engine="streaming").item() == 2047
        assert memory("VmHWM") < before + (300 << 20), "the result has 800 MB"
    """)


def test_input_that_leaves_no_room_to_work_in_is_an_error():
    run("""
        items = pl.int_range(20_000_000, dtype=pl.Int32, eager=True) % 997
        rows = items.reshape((-1, 4)).arr.to_list()
        assert_well()
        cap_memory(100 << 20)
        for call in (
            lambda: mine_closed(rows, row_ids=True),
            lambda: mine_closed(rows, multiset=True),
            lambda: mine_rules(rows, min_support=2),
            lambda: count_support(rows, [[1, 2]]),
        ):
            with pytest.raises(ResultTooLargeError, match="no room"):
                call()
        assert_well()
    """)
