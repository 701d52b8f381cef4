"""Formats other than CSV, sources, and the real files."""

import gzip
import io
import re
import sys
from itertools import count

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars_itemsets import read_transactions

ROWS = [["a", "b"], [], ["b"]]


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_transactions(io.BytesIO(content), **options)


def items(content, **options):
    return read(content, **options)["items"].to_list()


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("groceries.csv", {"layout": "baskets"}, (9835, 169, 43367)),
        (
            "Market_Basket_Optimisation_indexed.csv",
            {"layout": "baskets", "id": 0},
            (7501, 119, 29358),
        ),
        ("BreadBasket_DMS.csv", {"id": "Transaction", "item": "Item"}, (9531, 95, 19640)),
        (
            "online_retail_long.csv.gz",
            {"id": "InvoiceNo", "item": "StockCode"},
            (25900, 4070, 531225),
        ),
        ("grocery_basket_int.csv.gz", {"layout": "onehot"}, (9835, 169, 43367)),
        ("basket_analysis.csv", {"layout": "onehot"}, (999, 16, 6446)),
        ("contextPasquierWithNames.txt", {}, (5, 5, 16)),
        ("livingbeings_en.cxt", {}, (8, 9, 34)),
        ("seasoningplanner_de.cxt", {}, (56, 37, 413)),
        ("../chess.dat.gz", {}, (3196, 75, 3196 * 37)),
    ],
)
def test_real_files(shared, name, options, expected):
    rows = read_transactions(shared / "data" / "files" / name, **options)["items"]
    assert (len(rows), rows.explode().n_unique(), rows.list.n_unique().sum()) == expected


@given(
    st.lists(st.lists(st.sampled_from(["0", "7", "12", "-3", "07", "+1", "-0", "é", "9" * 19]))),
    st.sampled_from([" ", "  ", "\t", " \t"]),
    st.sampled_from(["\n", "\r\n", "\r", " \n", "\n\n "]),
    st.sampled_from(["", "\ufeff", "\n"]),
)
def test_fimi_matches_str_split(rows, gap, line_end, start):
    text = start + line_end.join(gap.join(row) for row in rows)
    expected = [row for row in rows if row]
    if all(word in ("0", "7", "12", "-3") for row in rows for word in row):
        expected = [[int(word) for word in row] for row in expected]
    assert items(text, format="fimi") == expected


EDGES = [str(sign * 2**bits + step) for sign in (1, -1) for bits in (63, 64) for step in (-1, 0)]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*"0129-  \t\n\n\xa0\u2003x", *EDGES])).map("".join))
def test_fimi_items_are_integers_when_all_print_as_they_are_spelled(text):
    rows = [line.split() for line in text.split("\n") if line.strip()]
    words = [word for row in rows for word in row]
    if all(re.fullmatch("0|-?[1-9][0-9]*", w) and -(2**63) <= int(w) < 2**63 for w in words):
        rows = [list(map(int, row)) for row in rows]
    assert items(text, format="fimi") == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("1 2 \n\n3\t4\n", [[1, 2], [3, 4]]),
        ("007 7\n", [["007", "7"]]),
        ("#tea #gin\n#tea\n", [["#tea", "#gin"], ["#tea"]]),
        ("# a remark, in SPMF\n1 2\n% another\n2\n", [[1, 2], [2]]),
        ("@ITEM=1=olive oil\n@ITEM=2=a=b\n1 2 3", [["olive oil", "a=b", "3"]]),
        ("B\n\n2\n2\n\n1\n2\ntea\ngin\nx.\n..\n", [["tea"], []]),
        ("B\n2020\n1\n1\n\nann\ntea\nX\n", [["tea"]]),
        ('["a","b"]\n\n[]\n["b"]\n', ROWS),
        ('{"id": 1, "tags": []}\n' * 200 + '{"id": 2, "tags": ["a"]}\n', [[]] * 200 + [["a"]]),
    ],
    ids=count(),
)
def test_content_tells_the_format(text, expected):
    assert items(text) == expected


@pytest.mark.parametrize(
    "text",
    ["1,2\n3\n", "a b;c\n", "whole milk\tbread\n", '"whole milk" tea\n', "1 2:30:10 20\n"],
)
def test_lines_that_may_be_a_table_are_not_guessed(text):
    with pytest.raises(ValueError, match=r"(?s)It begins:\n  \| .*format='fimi'.*layout='baskets'"):
        read(text)
    assert items(text, format="fimi") == [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1 -1 2 -1 -2\n", {}, "not a row of an SPMF"),
        ("@ITEM=1=a\n\n1 b\n", {}, "not a row.*: 1 b"),
        ("@ITEM=1=a\n@ITEM=1=b\n1\n", {}, "more than one name"),
        ("B\n\n2\n1\n\na\nb\nx\nX\n", {}, "need 5 lines after the header, not 4"),
        ("B\n\n1\n2\n\na\nx\ny\nX?\n", {}, "'a' needs 2 marks"),
        ("1 2\n", {"format": "cxt"}, "begins with a line 'B'"),
        ("1 2\n", {"format": "xlsx"}, "`format` must be one of"),
        ("1 2\n", {"format": "fimi", "layout": "onehot"}, "`layout` is for tables"),
        ("1 2\n", {"format": "parquet"}, "cannot be read as parquet"),
        ("1 2\n", {"keep": "shop"}, "`keep` names the column 'shop'"),
        ("1 2\n", {"encoding": "klingon"}, "`encoding` 'klingon'"),
        ("1 2\n", {"skip_lines": -1}, "`skip_lines`"),
        ('{"a": [1]}\n{"a": [1', {}, "line 2 is not JSON"),
        ('[["a"], ["b"]]', {"format": "ndjson"}, "one JSON array"),
        ('{"a": [1], "b": [2]}\n', {}, "`item` must name a column of lists.*'a', 'b'"),
        ('{"a": 1}\n', {}, "(?s)no column holds lists.*layout='onehot'"),
        ("thé\n".encode("cp1252"), {}, "not utf-8 text.*`encoding`"),
        ("tea\n".encode("utf-16"), {}, "`encoding='utf-16'`"),
        ("tea\n".encode("utf-16-le"), {}, "`encoding='utf-16'`"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], {}, "damaged or cut short"),
        (b"PK\x03\x04...", {}, "workbook"),
    ],
)
def test_errors_name_the_cause(content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(encoding):
    assert items("thé gin\r\n".encode(encoding), encoding=encoding) == [["thé", "gin"]]


@pytest.mark.parametrize(
    "writer", ["write_parquet", "write_ipc", "write_ipc_stream", "write_ndjson"]
)
def test_typed_files(writer):
    def saved(**columns):
        file = io.BytesIO()
        getattr(pl.DataFrame(columns), writer)(file)
        return file.getvalue()

    baskets = read(gzip.compress(saved(bill=[5, 6, 7], basket=ROWS)))
    assert baskets.to_dict(as_series=False) == {"bill": [5, 6, 7], "items": ROWS}
    assert items(saved(x=[[1]] * 3, y=ROWS), item="y") == ROWS
    assert items(saved(n=[5, 5, 6, 7], x=["a", "b", None, "b"]), id="n", item="x") == ROWS
    assert items(saved(n=[5, 6, 7], a=[1, 0, 0], b=[1, 0, 1]), layout="onehot", id="n") == ROWS
    assert items(saved(a=[1, None]), layout="categories") == [["a=1"], []]


def test_paths_streams_and_standard_input(tmp_path, monkeypatch):
    path = tmp_path / "sales [1]*.TSV.gz"
    path.write_bytes(gzip.compress(b"a,b\tc\n"))
    assert read_transactions(path, layout="baskets").rows() == [(["a,b", "c"],)]
    assert read_transactions(io.StringIO("1 2")).rows() == [([1, 2],)]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Title\n3 4\n")))
    assert read_transactions("-", skip_lines=1).rows() == [([3, 4],)]
    with pytest.raises(FileNotFoundError):
        read_transactions(tmp_path / "absent.dat")


@given(
    st.lists(st.sampled_from(["B", "", "1", "2", "x", "X.", "@ITEM=1=", "@ITEM=1=a", "#", "²"])),
    st.sampled_from([None, "fimi", "spmf", "cxt", "ndjson"]),
)
def test_any_text_gives_rows_or_a_value_error(lines, format):
    try:
        rows = read("\n".join(lines), format=format)
    except ValueError as error:
        assert type(error).__name__ in ("ValueError", "OptionError", "DataError")
    else:
        assert rows["items"].dtype == pl.List
