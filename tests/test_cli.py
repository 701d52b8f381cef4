"""The commands, run in this process."""

import csv
import errno
import gzip
import io
import json
import random
import re
import shlex
import shutil
import signal
import sys
from collections import namedtuple
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from large_inputs import random_table
from polars_itemsets import cli
from polars_itemsets._input.files import batched, source
from polars_itemsets.cli import destination, invocation, main
from polars_itemsets.cli.flags import size, support

ROOT = Path(__file__).resolve().parents[1]
BASKETS = ROOT / "examples" / "baskets.txt"
INVOICES = [ROOT / "examples" / "invoices.csv", "--id", "invoice", "--item", "product"]
ROWS = [frozenset(line.split()) for line in BASKETS.read_text().splitlines()]
AWKWARD = [
    "a b",
    "a,b",
    'say "hi"',
    "it's",
    "(3)",
    "#SUP:",
    "=1+1",
    "a\nb",
    "\\",
    "é\u2028",
    "",
    "7",
]

Result = namedtuple("Result", "status out err")


@pytest.fixture
def itemsets(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run


def by_definition(kind, min_support):
    subsets = {frozenset(s) for row in ROWS for n in range(9) for s in combinations(row, n)}
    supports = {s: sum(s <= row for row in ROWS) for s in subsets}
    frequent = {s: count for s, count in supports.items() if count >= min_support}
    rules_out = {
        "frequent": lambda s, other: False,
        "closed": lambda s, other: other > s and frequent[other] == frequent[s],
        "maximal": lambda s, other: other > s,
        "generators": lambda s, other: other < s and frequent[other] == frequent[s],
    }[kind]
    return sorted(
        (sorted(s), count)
        for s, count in frequent.items()
        if s and not any(rules_out(s, other) for other in frequent)
    )


def parse_lines(text, pattern=r"(.*) \((\d+)\)"):
    matches = [re.fullmatch(pattern, line) for line in text.splitlines()]
    words = [re.findall(r'"(?:[^"\\]|\\.)*"|\S+', match[1]) for match in matches]
    return [
        ([json.loads(word) if word[0] == '"' else word for word in line], int(match[2]))
        for line, match in zip(words, matches, strict=True)
    ]


def parse_file(path):
    if path.suffix in (".txt", ".spmf"):
        pattern = r"(.*) \((\d+)\)" if path.suffix == ".txt" else r"(.*) #SUP: (\d+)"
        return parse_lines(path.read_text("utf-8"), pattern)
    if path.suffix == ".csv":
        records = csv.DictReader(io.StringIO(path.read_text("utf-8")))
        return [(json.loads(record["itemset"]), int(record["support"])) for record in records]
    read = {".ndjson": pl.read_ndjson, ".parquet": pl.read_parquet, ".arrow": pl.read_ipc}
    return read[path.suffix](path).select("itemset", "support").rows()


@pytest.mark.parametrize("order", [[], ["--sort"]])
@pytest.mark.parametrize("kind", ["closed", "maximal", "frequent", "generators"])
def test_mine_and_count_follow_the_definitions(itemsets, kind, order):
    expected = by_definition(kind, 2)
    mined = itemsets("mine", BASKETS, "--kind", kind, "--min-support", "10%", *order)
    assert sorted(parse_lines(mined.out)) == expected
    miner = "(prefix_tree|tripleeye), "
    summary = rf"20 rows, 14 items, {len(expected)} itemsets, {miner}[\d.]+ s\n"
    assert re.fullmatch(summary, mined.err)
    counted = itemsets("count", BASKETS, "--kind", kind, "--min-support", 2, "-q")
    assert counted == (0, f"{len(expected)}\n", "")


@pytest.mark.parametrize("order", [[], ["--sort"]])
@pytest.mark.parametrize("ending", ["txt", "spmf", "csv", "ndjson", "parquet", "arrow"])
def test_items_come_back_exactly(itemsets, ending, order):
    pl.DataFrame({"basket": [AWKWARD, AWKWARD[:2]]}).write_parquet("in.parquet")
    assert itemsets("mine", "in.parquet", "-o", f"out.{ending}", "-q", *order) == (0, "", "")
    expected = [(sorted(AWKWARD), 1), (AWKWARD[:2], 2)]
    assert sorted(parse_file(Path(f"out.{ending}"))) == expected


@pytest.mark.parametrize("order", [[], ["--sort"]])
@pytest.mark.parametrize("ending", ["txt", "csv", "parquet", "arrow"])
def test_an_empty_result_is_a_readable_file(itemsets, ending, order):
    assert itemsets("mine", BASKETS, "--minlen", 99, "-o", f"out.{ending}", *order).status == 0
    assert parse_file(Path(f"out.{ending}")) == []


def test_integer_lines_are_those_of_fimi_and_spmf(itemsets, monkeypatch):
    def piped(*arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"10 2\n2\n3\n")))
        return itemsets(*arguments, "-").out

    assert piped("mine", "--sort", "--ignore", 3) == "2 (2)\n2 10 (1)\n"
    assert piped("mine", "--containing", 10, "--output-format", "spmf") == "2 10 #SUP: 1\n"
    rule = piped("rules", "--min-support", 1, "--min-confidence", 1, "--output-format", "spmf")
    assert rule == "10 ==> 2 #SUP: 1 #CONF: 1.0 #LIFT: 1.5\n"


def test_a_terminal_gets_a_sorted_table(itemsets, monkeypatch):
    Path("in.csv").write_text('tea,olive oil\ntea\n"a,b\x1b[2J"\n')
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert itemsets("mine", "in.csv", "--layout", "baskets").out.splitlines() == [
        "support  length  itemset",
        "      2       1  tea",
        "      1       2  olive oil, tea",
        '      1       1  "a,b\\u001b[2J"',
    ]
    assert itemsets("mine", BASKETS, "--output-format", "parquet").status == 2


def test_formulas_open_as_text(itemsets):
    Path("in.csv").write_text("bill,=shop,item\n1,=1+1,=2+2\n2,-3,@a\n3,'=1,b\n")
    long = ["in.csv", "--id", "bill", "--item", "item"]
    out = itemsets("mine", *long, "--group-by", "=shop", "--row-ids", "bill", "--sort").out
    assert list(csv.reader(io.StringIO(out))) == [
        ["'=shop", "itemset", "support", "length", "rows"],
        ["'=1+1", '["=2+2"]', "1", "1", '["1"]'],
        ["-3", '["@a"]', "1", "1", '["2"]'],
        ["''=1", '["b"]', "1", "1", '["3"]'],
    ]


def test_weights_quantities_and_positions(itemsets):
    Path("wide.csv").write_text("n,a,b\n5,1,1\n2,1,0\n")
    weighted = ["mine", "wide.csv", "--layout", "onehot", "--weight", "n", "--sort"]
    assert itemsets(*weighted).out == "a (7)\na b (5)\n"
    assert itemsets(*weighted, "--row-ids").out.splitlines()[1] == '"[""a""]",7,1,"[0,1]"'
    Path("long.csv").write_text("1\ta\t2\n")
    columns = ["--no-header", "--separator", "tab", "--id", 0, "--item", 1, "--quantity", 2]
    assert itemsets("mine", "long.csv", *columns, "--multiset").out == "a a (1)\n"


def test_estimate_is_exact_on_small_data(itemsets):
    figures = dict(line.split("\t") for line in itemsets("estimate", BASKETS).out.splitlines())
    assert list(figures) == ["itemsets", "bytes", "exact", "algorithm"]
    assert (figures["itemsets"], figures["exact"]) == (str(len(by_definition("closed", 1))), "true")


def test_rules_come_as_csv_in_a_pipe(itemsets):
    out = itemsets("rules", BASKETS, "--min-support", 3, "--consequent", "pasta").out
    rules = list(csv.DictReader(io.StringIO(out)))
    assert rules
    for rule in rules:
        holders = [row for row in ROWS if row >= set(json.loads(rule["antecedent"]))]
        assert rule["consequent"] == '["pasta"]'
        assert int(rule["support"]) == sum("pasta" in row for row in holders)
        assert float(rule["confidence"]) == pytest.approx(int(rule["support"]) / len(holders))


def test_a_folder_gets_parquet_parts(itemsets):
    assert itemsets("mine", BASKETS, "-o", "parts/", "--min-support", 2).status == 0
    found = pl.read_parquet("parts/**/*.parquet").select("itemset", "support").rows()
    assert sorted(found) == by_definition("closed", 2)


def test_a_cluster_counts_and_mines(itemsets):
    distributed = pytest.importorskip("distributed")
    expected = by_definition("closed", 1)
    with distributed.LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        on_cluster = [BASKETS, "--scheduler", cluster.scheduler_address]
        assert itemsets("count", *on_cluster).out == f"{len(expected)}\n"
        assert itemsets("mine", *on_cluster, "-o", "parts/").status == 0
    assert pl.read_parquet("parts/**/*.parquet").height == len(expected)


def test_a_missing_extra_is_named(itemsets, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = itemsets("count", BASKETS, "--scheduler", "tcp://127.0.0.1:8786")
    assert result.status == 1
    assert "polars-itemsets[dask]" in result.err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["mine"], 2, "Missing argument"),
        (["mine", BASKETS, "--min-suport", 2], 2, "--min-support"),
        (["mine", BASKETS, "--min-support", "2.0"], 2, "a count from 1"),
        (["mine", BASKETS, "--minlen", 3, "--maxlen", 2], 2, "minlen"),
        (["mine", BASKETS, "--kind", "maximal"], 2, "--min-support"),
        (["count", BASKETS, "--kind", "frequent"], 2, "needs --min-support: "),
        (
            ["mine", BASKETS, "--kind", "frequent", "--multiset"],
            2,
            "--multiset is not for",
        ),
        (["mine", BASKETS, "--group-by", "shop"], 2, "--group-by names the column 'shop'"),
        (["mine", BASKETS, "-o", "out.xlsx"], 2, "names no format"),
        (["mine", BASKETS, "-o", "."], 2, "is a folder"),
        (["mine", BASKETS, "-o", "parts/", "--top-k", 3], 2, "--top-k"),
        (["mine", BASKETS, "--scheduler", "tcp://127.0.0.1:8786"], 2, "-o FOLDER/"),
        (["mine", INVOICES[0]], 2, "  | invoice,country,product,quantity\n"),
        (["mine", INVOICES[0]], 2, "--layout baskets"),
        (["mine", *INVOICES, "--group-by", "country", "-o", "out.txt"], 2, "does not fit fimi"),
        (["mine", "in.dat", "--containing", "tea"], 2, "items are Int64"),
        (["mine", "in.dat", "-o", "./in.dat"], 2, "overwrite the input"),
        (["rules", BASKETS], 2, "--min-support"),
        (["rules", BASKETS, "--min-support", 2, "-o", "out.txt"], 2, "cannot hold rules"),
        (["mine", "absent.dat"], 1, "absent.dat: No such file"),
        (["mine", "latin.txt"], 1, "--encoding cp1252"),
        (["mine", BASKETS, "-o", "absent/out.txt"], 1, "absent/out.txt: No such file"),
        (["mine", *INVOICES, "--weight", "country"], 1, "--weight column 'country' holds"),
        (["mine", BASKETS, "--sort", "--memory-limit", 10], 1, "--top-k"),
    ],
)
def test_errors_are_one_message(itemsets, arguments, status, message):
    Path("in.dat").write_text("1 2\n")
    Path("latin.txt").write_bytes("thé".encode("cp1252"))
    result = itemsets(*arguments)
    assert (result.status, result.out, result.err.count("Error: ")) == (status, "", 1)
    assert message in result.err
    assert sorted(path.name for path in Path().iterdir()) == ["in.dat", "latin.txt"]


def test_an_earlier_file_survives_a_failure_and_keeps_its_mode(itemsets):
    out = Path("out.txt")
    out.write_text("earlier")
    out.chmod(0o600)
    mode = out.stat().st_mode
    assert itemsets("mine", BASKETS, "-o", out, "--sort", "--memory-limit", 10).status == 1
    assert (list(Path().iterdir()), out.read_text()) == ([out], "earlier")
    assert itemsets("mine", BASKETS, "-o", out, "--top-k", 1).status == 0
    assert (out.read_text(), out.stat().st_mode) == ("butter (9)\n", mode)


def test_thresholds_and_sizes_are_parsed_exactly():
    assert [repr(support(text)) for text in ("1", "1.0", "7%", "0.07 %", "100%", "1e-3")] == [
        repr(value) for value in (1, 1.0, 0.07, 0.0007, 1.0, 0.001)
    ]
    assert [size(text) for text in ("10", "1.5 kb", "2GiB", "4G")] == [10, 1500, 2**31, 4 * 10**9]
    for text in ("0", "0%", "101%", "-1", "nan", "0,5%", ""):
        with pytest.raises(ValueError, match="a count from 1"):
            support(text)


@pytest.mark.parametrize("command", [[], ["mine"], ["count"], ["estimate"], ["rules"]])
def test_help_has_examples(itemsets, command):
    result = itemsets(*command, "--help")
    assert result.status == 0
    assert "Examples:" in result.out


def test_the_manuals_commands_run(itemsets, monkeypatch):
    monkeypatch.chdir(ROOT)
    (block,) = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/command-line.md").read_text(), re.DOTALL
    )
    for line in block.splitlines():
        command, _, piped = line.partition(" < ")
        if piped:
            monkeypatch.setattr(
                sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(piped).read_bytes()))
            )
        result = itemsets(*shlex.split(command)[1:])
        assert result.status == 0 and result.out, line


CONTROLS = "a\x1b[2J\x07\x9b\x7f\x00\rb"
OBEYED = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
KEYED = ["in.parquet", "--group-by", "k\x1b\x9b", "--row-ids", "k\x1b\x9b"]


@pytest.fixture
def controls(itemsets):
    pl.DataFrame({"items": [[CONTROLS, "b"]], KEYED[2]: CONTROLS}).write_parquet("in.parquet")


@pytest.mark.parametrize("format", ["table", "fimi", "spmf", "csv", "ndjson"])
def test_no_control_character_reaches_a_terminal(itemsets, controls, format):
    pl.DataFrame({"items": [[{KEYED[2]: CONTROLS}]]}).write_parquet("nested.parquet")
    calls = [["mine", "in.parquet"], ["mine", "in.parquet", "--sort"], ["mine", "nested.parquet"]]
    if format not in ("fimi", "spmf"):
        calls += [["mine", *KEYED], ["rules", *KEYED[:3], "--min-support", 1]]
    for call in calls:
        result = itemsets(*call, "--output-format", format)
        assert result.status == 0
        assert "u009b" in result.out
        assert not re.search(OBEYED, result.out)


def test_control_characters_come_back_exactly(itemsets, controls):
    for name, read in ("out.csv", pl.read_csv), ("out.ndjson", pl.read_ndjson):
        assert itemsets("mine", *KEYED, "-o", name).status == 0
        assert read(name)[KEYED[2]].to_list() == [CONTROLS]
        assert parse_file(Path(name)) == [([CONTROLS, "b"], 1)]
    header, record = csv.reader(io.StringIO(itemsets("mine", *KEYED).out))
    assert [json.loads(header[0]), json.loads(record[0])] == [KEYED[2], CONTROLS]


@pytest.mark.parametrize(
    "arguments", [["\x1b[2J\x9b"], [BASKETS, "\x07\x9b"], [BASKETS, "-o", "\x07/a.txt"]]
)
def test_nor_does_one_in_an_error(itemsets, arguments):
    result = itemsets("mine", *arguments)
    assert result.status != 0
    assert "\\u00" in result.err
    assert not re.search(OBEYED, result.err)


def test_the_users_text_in_an_error_is_not_taken_for_an_option(itemsets):
    result = itemsets("mine", *INVOICES, "--group-by", "`minlen` {top_k}")
    assert "--group-by names the column '`minlen` {top_k}'" in result.err
    result = itemsets("mine", *INVOICES, "--keep", "contry", "--group-by", "country")
    assert "--keep names the column 'contry'" in result.err


def test_a_folder_of_other_options_names_the_flag(itemsets):
    assert itemsets("mine", BASKETS, "-o", "parts/").status == 0
    result = itemsets("mine", BASKETS, "-o", "parts/", "--min-support", 2)
    assert result.status == 1
    assert "--min-support was 1, not 2" in result.err


@pytest.mark.parametrize("format", ["fimi", "csv", "parquet", "arrow"])
@pytest.mark.parametrize(
    ("platform", "number", "status"),
    [("win32", errno.EINVAL, 0), ("linux", errno.EINVAL, 1), ("linux", errno.EPIPE, 0)],
)
def test_a_closed_pipe_is_known_by_its_number(
    itemsets, monkeypatch, format, platform, number, status
):
    class Closed(io.BytesIO):
        def write(self, _):
            raise OSError(number, "text in any language")

    system = SimpleNamespace(
        platform=platform, stdout=SimpleNamespace(buffer=Closed(), isatty=bool)
    )
    monkeypatch.setattr(destination, "sys", system)
    monkeypatch.setattr(cli, "_drop_pending_output", lambda: None)
    result = itemsets("mine", BASKETS, "--output-format", format)
    assert (result.status, bool(result.err)) == (status, bool(status))


@pytest.fixture
def large_files(reductions, monkeypatch):
    monkeypatch.setattr(batched, "SMALL_BYTES", 20)
    monkeypatch.setattr(source, "PIECE_BYTES", 30)
    return reductions


def read_both_ways(itemsets, monkeypatch, *arguments):
    """In batches and whole, without the seconds of the summary."""
    results = [itemsets(*arguments)]
    shutil.rmtree("parts", ignore_errors=True)
    with monkeypatch.context() as patch:
        patch.setattr(invocation, "batches_of", lambda *_: None)
        results.append(itemsets(*arguments))
    return [each._replace(err=re.sub(r"[0-9.]+ s$", "", each.err)) for each in results]


NUMBERS = "".join(f"{n % 3} {n % 4 + 3}  {n + 10}\n" for n in range(30))


@pytest.mark.parametrize("name", ["rows.dat", "rows.fimi", "rows.dat.gz"])
@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (NUMBERS, ["--ignore", 4, "--minlen", 2]),
        (NUMBERS + "\n\n1 -3", []),
        (NUMBERS + "1 01 tea", ["--containing", 1]),
        ("\ufeff" + NUMBERS.replace("\n", "\r\n"), ["--row-ids"]),
        ("a title, to skip\n" * 4 + NUMBERS + "1 " * 50, ["--skip-lines", 4]),
    ],
    ids=["integers", "negative", "a late word", "Windows", "titles and a long line"],
)
def test_a_large_fimi_file(itemsets, large_files, monkeypatch, name, text, flags):
    Path(name).write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())
    arguments = "mine", name, "--min-support", 2, "--sort", "--output-format", "ndjson", *flags
    found, expected = read_both_ways(itemsets, monkeypatch, *arguments)
    assert found == expected and found.out and len(large_files) == 1


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (NUMBERS.encode() + b"a,b\n", 2),
        (NUMBERS.encode() + b"caf\xe9\n", 1),
        (gzip.compress(NUMBERS.encode())[:-20], 1),
        (NUMBERS.encode() + b"@ITEM=1=tea\n", 0),
    ],
    ids=["commas", "not UTF-8", "cut short", "SPMF"],
)
def test_a_large_file_that_ends_as_no_fimi(itemsets, large_files, monkeypatch, content, status):
    monkeypatch.setattr(source, "PIECE_BYTES", 100)
    Path("rows").write_bytes(content)
    found, expected = read_both_ways(itemsets, monkeypatch, "mine", "rows", "--sort")
    assert found == expected and found.status == status


@pytest.mark.parametrize("name", ["[a].parquet", "a.arrow", "a.parquet.gz"])
@pytest.mark.parametrize(
    "command",
    [
        "mine --sort --group-by shop --weight n --row-ids id",
        "mine --kind generators --minlen 2 --sort",
        "count --kind generators --minlen 2",
        "mine --containing 1 --maxlen 1 --top-k 1",
        "rules --ignore 2",
        "estimate",
        "mine -o parts/",
    ],
)
def test_a_large_typed_file(itemsets, large_files, monkeypatch, name, command):
    table = random_table(random.Random(5)).rename({"items": "basket"}).cast({"n": pl.String})
    file = io.BytesIO()
    if "parquet" in name:
        table.write_parquet(file, row_group_size=10)
    else:
        table.write_ipc(file)
    Path(name).write_bytes(gzip.compress(file.getvalue()) if ".gz" in name else file.getvalue())
    verb, *flags = command.split()
    found, expected = read_both_ways(itemsets, monkeypatch, verb, name, "--min-support", 3, *flags)
    assert found == expected and found.status == 0 and len(large_files) == 1
