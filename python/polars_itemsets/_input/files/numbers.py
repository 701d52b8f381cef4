"""Numbers and truth values as text files spell them."""

from collections.abc import Callable

import polars as pl

from polars_itemsets._input.frames import by_name
from polars_itemsets._runtime.errors import DataError, Option
from polars_itemsets._runtime.memory import require_memory

# Spreadsheets write TRUE and FALSE in their own language.
_YES = "true t yes y x ✓ ✔ wahr ja vrai oui verdadero sí si vero verdadeiro sim waar"
_NO = "false f no n falsch nein faux non falso não onwaar nee na n/a #n/a nan null none ? -"
_MARKS = dict.fromkeys(_YES.split(), 1) | dict.fromkeys(_NO.split(), 0)

# "1,000" and "1.000" are a thousand in some countries and one in others.
_UNCLEAR = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def quantities(cells: pl.Series, argument: str = "quantity") -> pl.Series:
    """A column of quantities as numbers."""
    numbers = _converted(cells, lambda cell: cell.cast(pl.Int32, strict=False).cast(pl.Float64))
    if numbers.count() == cells.count():
        return numbers
    numbers = _converted(cells, number)
    wrong = cells.filter(numbers.is_null()).drop_nulls()
    if len(wrong):
        raise DataError(
            "{0} column {1!r} holds {2!r}, which is not plainly a "
            "number; write it without units, thousands separators or exactly three decimals",
            Option(argument),
            cells.name,
            wrong[0],
        )
    return numbers


def onehot_numbers(table: pl.DataFrame, names: list[str], *, named: bool) -> pl.DataFrame:
    """The columns among `names` that hold marks or numbers, as numbers.

    The others are keys, unless the caller `named` them as items.
    """
    cells = by_name(table, names)
    require_memory(2 * cells.height * cells.width, "{0:,} rows by {1:,} marks", *cells.shape)
    plain = cells.lazy().cast(pl.UInt8, strict=False).collect()
    spelled = [c for c in cells if plain.get_column(c.name).count() < c.count()]
    numbers = pl.LazyFrame(spelled).select(_mark(pl.all())).collect()
    spelled = [c for c in spelled if numbers.get_column(c.name).count() < c.count()]
    marks = {column.name: column for column in (*plain, *numbers)}
    require_memory(8 * cells.height * len(spelled), "{0:,} columns of numbers", len(spelled))
    for column in spelled:
        del marks[column.name]
        found = _converted(column, mark_or_number)
        if found.count() == column.count():
            marks[column.name] = found
        elif named or 2 * found.count() >= column.count():
            value = column.filter(found.is_null()).drop_nulls()[0]
            raise DataError(
                "the one-hot column {0!r} holds {1!r}, which is neither a number "
                "nor true or false; if the column is no item, name it in {id} or {keep}",
                column.name,
                value,
            )
    return pl.DataFrame(list(marks.values()))


def number(cell: pl.Expr) -> pl.Expr:
    """Null unless the text is plainly a number."""
    value = cell.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.when(~cell.str.contains(_UNCLEAR)).then(value)


def mark_or_number(cell: pl.Expr) -> pl.Expr:
    """What a cell of a one-hot table counts."""
    return _mark(cell).fill_null(number(cell))


def _mark(cell: pl.Expr) -> pl.Expr:
    return cell.str.to_lowercase().replace_strict(_MARKS, default=None, return_dtype=pl.UInt8)


def _converted(cells: pl.Series, convert: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    require_memory(8 * len(cells), "the numbers of the column {0!r}", cells.name)
    return cells.to_frame().lazy().select(convert(pl.first())).collect().to_series()
