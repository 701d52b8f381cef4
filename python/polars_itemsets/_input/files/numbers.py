"""Numbers and truth values as text files spell them."""

import polars as pl

from polars_itemsets._runtime.errors import DataError, Option

# Spreadsheets write TRUE and FALSE in their own language.
_YES = "true t yes y x ✓ ✔ wahr ja vrai oui verdadero sí si vero verdadeiro sim waar"
_NO = "false f no n falsch nein faux non falso não onwaar nee na n/a #n/a nan null none ? -"
_MARKS = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)

# "1,000" and "1.000" are a thousand in some countries and one in others.
_UNCLEAR = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def quantities(cells: pl.Series, argument: str = "quantity") -> pl.Series:
    """A column of quantities as numbers."""
    numbers = cells.to_frame().select(_number(pl.first())).to_series()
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
    cells = pl.DataFrame([table.get_column(name) for name in names])
    plain = cells.cast(pl.UInt8, strict=False)
    spelled = [c for c in cells if plain.get_column(c.name).count() < c.count()]
    word = pl.all().str.to_lowercase().replace_strict(_MARKS, default=None)
    numbers = pl.DataFrame(spelled).select(word)
    spelled = [c for c in spelled if numbers.get_column(c.name).count() < c.count()]
    marks = {column.name: column for column in (*plain, *numbers)}
    for column in spelled:
        mixed = pl.select(pl.lit(marks.pop(column.name)).fill_null(_number(pl.lit(column))))
        found = mixed.to_series()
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


def _number(cell: pl.Expr) -> pl.Expr:
    number = cell.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return pl.when(~cell.str.contains(_UNCLEAR)).then(number)
