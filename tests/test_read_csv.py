"""CSV files in the four layouts, as people and spreadsheets save them."""

import csv
import io
from itertools import count

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars_itemsets import read_transactions

BASKETS, ONEHOT, CATEGORIES = ({"layout": name} for name in ("baskets", "onehot", "categories"))
LONG = {"id": "bill", "item": "drink"}

# Per layout: the options, the cells, and the right reading.
SAMPLES = {
    "baskets": (
        BASKETS,
        [["NA"], ["007", "olive oil", "é"], ["NONE", "007"]],
        [(["NA"],), (["007", "olive oil", "é"],), (["NONE", "007"],)],
    ),
    "long": (
        LONG | {"quantity": "n"},
        [["bill", "drink", "n"], ["007", "tea, iced", "2"], ["7", "", "1"], ["007", "NA", "1"]],
        [("007", ["tea, iced", "tea, iced", "NA"]), ("7", [])],
    ),
    "onehot": (
        ONEHOT,
        [["", "who", "tea", "gin"], ["0", "ann", "TRUE", "1"], ["1", "bo", "false", ""]],
        [("0", "ann", ["tea", "gin"]), ("1", "bo", [])],
    ),
    "categories": (
        CATEGORIES,
        [["cap", "rings"], ["flat", "01"], ["", "NA"]],
        [(["cap=flat", "rings=01"],), (["rings=NA"],)],
    ),
}


def read(text, **options):
    return read_transactions(io.BytesIO(text.encode()), **{"format": "csv"} | options)


def items(text, **options):
    return read(text, **options)["items"].to_list()


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def quoted_and_padded(rows):
    return "".join(" , ".join(f'"{cell}"' for cell in row) + " \n" for row in rows)


FORMS = {
    "plain": saved,
    "semicolons": lambda rows: saved(rows, delimiter=";"),
    "tabs": lambda rows: saved(rows, delimiter="\t"),
    "bars": lambda rows: saved(rows, delimiter="|"),
    "sep line": lambda rows: "sep=:\r\n" + saved(rows, delimiter=":"),
    "windows": lambda rows: "\ufeff" + saved(rows, lineterminator="\r\n"),
    "old mac": lambda rows: saved(rows, lineterminator="\r"),
    "all quoted": lambda rows: saved(rows, quoting=csv.QUOTE_ALL),
    "padded": lambda rows: saved([[f" {cell}\xa0" for cell in row] for row in rows]),
    "padded quotes": quoted_and_padded,
    "blank lines": lambda rows: "\n \n" + saved(rows, lineterminator="\n\n"),
    "empty rows": lambda rows: ",,\n" + saved(rows, lineterminator="\n,,,,,,\n"),
    "trailing separators": lambda rows: saved([[*row, "", ""] for row in rows]),
    "no last newline": lambda rows: saved(rows).rstrip("\n"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("layout", SAMPLES)
def test_the_way_of_saving_changes_nothing(layout, form):
    options, cells, expected = SAMPLES[layout]
    assert read(FORMS[form](cells), **options).rows() == expected


@pytest.mark.parametrize("title", ["Sales\n", "Sales,,\nMay,,\n,,\n", '"Sales, May"\n\n'])
@pytest.mark.parametrize("layout", ["long", "onehot", "categories"])
def test_titles_and_repeated_headers_are_passed_over(layout, title):
    options, cells, expected = SAMPLES[layout]
    assert read(title + saved([*cells[:2], cells[0], *cells[2:]]), **options).rows() == expected


CELL = st.text('ab7 ,;"\n\té', max_size=4)


@settings(max_examples=200)
@given(st.lists(st.lists(CELL, max_size=4)), st.sampled_from(",;\t"), st.booleans())
def test_baskets_come_back_from_the_csv_module(rows, separator, quote_all):
    text = saved(rows, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else 0)
    expected = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    assert items(text, separator=separator, **BASKETS) == [row for row in expected if row]


@settings(max_examples=200)
@given(st.lists(st.tuples(CELL, CELL)), st.sampled_from(",;\t"))
def test_tables_come_back_from_the_csv_module(rows, separator):
    text = saved([("x", "y"), *rows], delimiter=separator)
    labelled = [zip("xy", map(str.strip, row), strict=True) for row in rows]
    expected = [[f"{name}={cell}" for name, cell in row if cell] for row in labelled]
    assert items(text, separator=separator, **CATEGORIES) == [row for row in expected if row]


@settings(max_examples=500)
@given(
    st.text('ab01 ,,;"\n\n\t\x1f', max_size=30),
    st.sampled_from([BASKETS, BASKETS | {"id": 0}, ONEHOT, CATEGORIES, {"id": 0, "item": 1}]),
    st.sampled_from([None, True, False]),
)
def test_any_text_gives_rows_or_a_value_error(text, options, has_header):
    try:
        rows = read(text, has_header=has_header, **options)
    except ValueError as error:
        assert type(error).__name__ in ("ValueError", "OptionError", "DataError")
    else:
        assert rows["items"].dtype == pl.List(pl.String)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ('12" pizza,tea\n9" pie\n', BASKETS, [(['12" pizza', "tea"],), (['9" pie'],)]),
        ('bill,drink\n1,5" mug\n1,6" mug\n', LONG, [("1", ['5" mug', '6" mug'])]),
        ("x^2,b\n", BASKETS, [(["x^2", "b"],)]),
        ("x^2,b\n1,0\n", ONEHOT, [(["x^2"],)]),
        ("1,a,b\n2,,\n", BASKETS | {"id": 0}, [("1", ["a", "b"]), ("2", [])]),
        ("x,bill\na,1,b\n", BASKETS | {"id": "bill", "has_header": True}, [("1", ["a", "b"])]),
        ("Item 1,Item 2\na,b\n", BASKETS | {"has_header": True}, [(["a", "b"],)]),
        ("item1,item2\nitem2\n", BASKETS, [(["item1", "item2"],), (["item2"],)]),
        ("a b\n", BASKETS | {"separator": " "}, [(["a", "b"],)]),
        ("a\n" * 140_000 + "a;b\n", BASKETS, [(["a"],)] * 140_000 + [(["a", "b"],)]),
        ("BILL,Drink\n1,tea\n", LONG, [("1", ["tea"])]),
        ("Saved,May\nbill,drink,x,x\n1,tea\n", LONG, [("1", ["tea"])]),
        ("bill,drink\n", LONG, []),
        ("bill,drink,n\n1,tea,2\nTotal,,2\n", LONG, [("1", ["tea"])]),
        ("Sales\n\n" + "a,b\n" * 10, BASKETS | {"skip_lines": 1}, [(["a", "b"],)] * 10),
        ("a\n\n" + "a,b\n" * 10, BASKETS, [(["a"],)] + [(["a", "b"],)] * 10),
        ("1,tea\n1,gin\n", {"id": 0, "item": 1, "has_header": False}, [("1", ["tea", "gin"])]),
        ("bill;drink;n\n1;tea;2,0\n", LONG | {"quantity": "n"}, [("1", ["tea", "tea"])]),
        ("Saved,May\na,b,c\n0,1,0\n", ONEHOT | {"skip_lines": 1}, [(["b"],)]),
        ("a;b;c;d\nWAHR;x;1,0;?\nFALSCH;;0,0;t\n", ONEHOT, [(["a", "b", "c"],), (["d"],)]),
        ("n,a\n17,2\n", ONEHOT | {"id": "n", "counts": True}, [("17", ["a", "a"])]),
        ("Unnamed: 0,a\n5,1\n", ONEHOT, [("5", ["a"])]),
        ("a,b,c\n1,2,3\n", CATEGORIES | {"columns": ["c", 0]}, [("2", ["c=3", "a=1"])]),
    ],
    ids=count(),
)
def test_particular_files(text, options, expected):
    assert read(text, **options).rows() == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\n1,0\n", {}, r"(?s)  \| a,b\n  \| 1,0\n.*baskets.*long.*onehot.*categories"),
        ("a\x1b[2J,b\n", {}, r"a\\x1b\[2J"),
        ("a,b;c\nd;e\n", BASKETS, "(?s)separator=','.*separator=';'"),
        ('"a,b"\n"b,c"\n', BASKETS, "each line is one quoted cell"),
        ("Item1,Item2\na,b\n", BASKETS, "(?s)looks like a header.*has_header=True"),
        ('a,b\n"c,d\ne,"f"\n', BASKETS, "line 2 has a quote that does not close"),
        ("bill,a\n1,b\n", BASKETS | {"id": "bill"}, "has_header=True"),
        ('bill,drink\n1,"tea\n2,gin\n', LONG, "line 2 has a quote"),
        ("bill,drink\n\n1,tea, iced\n", LONG, "line 3 has more cells than the header"),
        ("bill,drink\n" + "1,a\n" * 300 + "1,tea,,iced\n", LONG, "line 302 has more cells"),
        ("bill,drink\n,tea\n", LONG, "`id` column 'bill' has no value"),
        ("bill,drinks\n1,tea\n", LONG, "did you mean 'drinks'"),
        ("bill,drink,drink\n1,a,b\n", LONG, "2 columns called 'drink'"),
        ("bill,drink\n1,tea\n", {"id": 0, "item": 2}, "count from 0"),
        ('bill,drink,n\n1,a,"1,000"\n', LONG | {"quantity": "n"}, "'1,000'.*not plainly"),
        ("bill,drink,n\n1,a,2 kg\n", LONG | {"quantity": "n"}, "'2 kg'"),
        ("bill,drink,n\n1,a,-2\n", LONG | {"quantity": "n"}, "negative"),
        ("", LONG, "empty"),
        ("Sales\nMay\n\n" + "a,b\n" * 10, BASKETS, "(?s)start with a title.*skip_lines=2"),
        ("# Saved in May\na,b\n", BASKETS, "(?s)start with a title.*skip_lines=1"),
        ("bill,a\n17,1\n", ONEHOT, "'bill' holds 17"),
        ("a,b\n1,1\n0,ture\n1,0\n", ONEHOT, "'b' holds 'ture'"),
        ("a,a\n1,0\n", ONEHOT, "2 columns called 'a'"),
        ("Saved,May\na,b,c\n0,1,0\n", ONEHOT, "skip_lines"),
        ("a\n", {"layout": "wide"}, "`layout` cannot be 'wide'"),
        ("a\n", {"layout": "long", "id": "a"}, "needs `id` and `item`"),
        ("a\n", ONEHOT | {"quantity": "a"}, "`quantity` is for `layout='long'`"),
        ("a\n", BASKETS | {"separator": ", "}, "one ASCII character"),
    ],
    ids=count(),
)
def test_errors_name_the_cause(text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


FIRMS = "firm,oil,gas\nShell,1,1\n"
BILLS = "bill,drink,price\n1,tea,1.24\n2,gin,2.5\n"


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        (FIRMS + "Total,1,0\n", ONEHOT, 2),
        (FIRMS + "Total,1,\n", ONEHOT, 2),
        (FIRMS + "Total,x,x\n", ONEHOT, 2),
        (FIRMS + "BP,1,0\nTotal,1,1\n", ONEHOT, 3),
        (FIRMS + "BP,1,0\nTotal,2,1\n", ONEHOT, 2),
        (FIRMS + "BP,TRUE,\nGrand total:,2,1\n", ONEHOT, 2),
        (FIRMS + "BP,1,0\nTotal,2,1\n", ONEHOT | {"counts": True}, 2),
        (FIRMS + "BP,1,0\nTotal,2,2\n", ONEHOT | {"counts": True}, 3),
        (FIRMS + "BP,1,0\nEni,2,1\n", ONEHOT | {"counts": True}, 3),
        ("oil,gas\n1,1\n0,1\nTotal,2\n", ONEHOT, 2),
        (BILLS + "Total,,3.74\n", LONG, 2),
        (BILLS + "Total,,3.7\n", LONG, 2),
        (BILLS + "Total,,4.74\n", LONG, 3),
        (BILLS + "Total,,\n", LONG, 3),
        (BILLS + "Total,rum,3.74\n", LONG, 3),
        (BILLS + "Total,,3.74\n", CATEGORIES, 2),
        (BILLS + "Total,,9\n", CATEGORIES, 3),
        (BILLS + "Total,rum,3.74\n", CATEGORIES, 3),
        (FIRMS + "Total,1,1\n", CATEGORIES, 2),
        ("a,1\nb,1\nTotal,2\n", BASKETS, 3),
    ],
    ids=count(),
)
def test_a_last_line_is_a_total_only_if_it_holds_the_sums(text, options, rows):
    assert read(text, **options).height == rows


def test_a_firm_called_total_keeps_its_items():
    expected = [("Shell", ["oil", "gas"]), ("Total", ["oil"])]
    assert read(FIRMS + "Total,1,0\n", **ONEHOT).rows() == expected


@pytest.mark.parametrize("text", [FIRMS, "firm,oil,gas\nShell,1,0\nBP,0,1\n"])
def test_sums_that_may_be_a_row_are_not_guessed(text):
    with pytest.raises(ValueError, match="may be a row or the columns' sums: Total,1,1"):
        read(text + "Total,1,1\n", **ONEHOT)


def test_a_control_character_is_no_padding():
    with pytest.raises(ValueError, match="more cells than the header"):
        read("a,b\n0,1,\x1f\n", **ONEHOT)


def test_a_onehot_file_of_many_columns():
    names = [f"gene {number}" for number in range(1200)]
    assert items(saved([names, [1, 0] * 600]), **ONEHOT) == [names[::2]]
