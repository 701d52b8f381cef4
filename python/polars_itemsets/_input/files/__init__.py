"""Files of transactions, as frames with an `items` column."""

from collections.abc import Sequence

import polars as pl

from polars_itemsets._input.files import cxt, fimi
from polars_itemsets._input.files.delimited import read_delimited
from polars_itemsets._input.files.formats import format_of_content, format_of_text
from polars_itemsets._input.files.layouts import Roles
from polars_itemsets._input.files.options import Column, Format, Layout, ReadOptions
from polars_itemsets._input.files.source import Source, load, plain_text
from polars_itemsets._input.files.typed import read_typed
from polars_itemsets._runtime.errors import Option, OptionError


def read_transactions(
    path: Source,
    *,
    layout: Layout | None = None,
    id: Column | Sequence[Column] | None = None,
    item: Column | None = None,
    quantity: Column | None = None,
    keep: Column | Sequence[Column] = (),
    columns: Column | Sequence[Column] | None = None,
    counts: bool = False,
    has_header: bool | None = None,
    separator: str | None = None,
    skip_lines: int = 0,
    encoding: str = "utf-8",
    format: Format | None = None,
) -> pl.DataFrame:
    r"""Read a file into a frame with one list of items per row.

    Ids and items in text files keep their spelling; those of FIMI files are integers when all are
    plainly so. A file that can be read in several ways is an error that shows the choices.

    Parameters
    ----------
    path
        A path, an open file, or `"-"` for standard input. It may be packed with gzip.
    layout
        How a table holds its rows: `"baskets"` (a line is a row, a cell an item), or `"long"`,
        `"onehot"` or `"categories"`, as for `from_long`, `from_onehot` and `from_categories`.
        A CSV file needs it, unless `id` and `item` imply `"long"`.
    id
        The column or columns that identify a row. Give any column by name or by position from 0.
    item
        The column of items in a long table, or of lists in a file that has several.
    quantity
        The column of a long table that repeats the item, for `multiset=True`.
    keep
        Other columns that hold no items, to carry along.
    columns
        The columns that give items in the one-hot and categories layouts; by default all the rest.
    counts
        Take numbers above 1 in a one-hot table as repeats.
    has_header
        Whether a CSV file has a header. By default baskets have none and the other layouts do.
    separator
        The character between cells. By default the comma, semicolon, tab or bar that the file has.
    skip_lines
        The number of lines to pass over at the start of a text file.
    encoding
        The encoding of a text file, by its name in Python.
    format
        `"csv"`, `"tsv"`, `"fimi"`, `"spmf"`, `"cxt"`, `"parquet"`, `"arrow"` or `"ndjson"`.
        By default the file's ending or its content tells.

    Returns
    -------
    DataFrame
        The columns that identify a row, if any, and `items`.

    Examples
    --------
    >>> from io import BytesIO
    >>> read_transactions(BytesIO(b"1 2 5\n2 5\n"))["items"].to_list()
    [[1, 2, 5], [2, 5]]
    >>> file = BytesIO(b"bill;drink\n007;tea\n007;gin\n")
    >>> read_transactions(file, id="bill", item="drink").rows()
    [('007', ['tea', 'gin'])]
    """
    options = ReadOptions.of(
        layout=layout,
        id=id,
        item=item,
        quantity=quantity,
        keep=keep,
        columns=columns,
        counts=counts,
        has_header=has_header,
        separator=separator,
        skip_lines=skip_lines,
        encoding=encoding,
        format=format,
    )
    content = load(path, encoding)
    format = format or format_of_content(content, path)
    if format not in ("parquet", "arrow"):
        content = plain_text(content, encoding, skip_lines)
        format = format or format_of_text(content, options)

    if format in ("parquet", "arrow", "ndjson"):
        return read_typed(content, format, options)
    if format in ("csv", "tsv"):
        return read_delimited(content, options, tabs=format == "tsv")
    if given := options.given():
        raise OptionError("{0} is for tables, and this file is {1}", Option(given[0]), format)
    readers = {"fimi": fimi.read_fimi, "spmf": fimi.read_spmf, "cxt": cxt.read_cxt}
    rows = fimi.read_unlabelled(content) if format is None else readers[format](content)
    Roles.of(rows.columns, options)  # These formats keep every column, but `keep` may name others.
    return rows
