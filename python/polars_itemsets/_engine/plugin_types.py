"""The types in which items cross into the plugins.

Categories never do, at any depth: the import of a dictionary would convert each value of the whole
column, in the call for each group. A Categorical goes as its text. An Enum goes as its codes where
its order counts, since its text is not in that order. Polars' crates have no Map, so that goes as
the list of its entries.
"""

from collections.abc import Callable
from typing import Any

import polars as pl

from polars_itemsets._runtime.errors import OptionTypeError


def plain(dtype: Any, *, keep_enums: bool = False) -> Any:
    """`dtype` with text in place of categories, and lists in place of Maps."""

    def inner(part: Any) -> Any:
        return plain(part, keep_enums=keep_enums)

    if isinstance(dtype, pl.Categorical) or (isinstance(dtype, pl.Enum) and not keep_enums):
        return pl.String()
    if isinstance(dtype, pl.Map):
        return pl.List(pl.Struct({"key": inner(dtype.key), "value": inner(dtype.value)}))
    if isinstance(dtype, pl.List):
        return pl.List(inner(dtype.inner))
    if isinstance(dtype, pl.Array):
        return pl.Array(inner(dtype.inner), dtype.size)
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: inner(field.dtype) for field in dtype.fields})
    return dtype


def as_codes(lists: pl.Expr, dtype: pl.List) -> pl.Expr:
    """`lists` of the type `dtype`, with codes in place of Enums."""
    if isinstance(dtype.inner, pl.Enum):
        return lists.to_physical()
    return _each_enum(lists, dtype, lambda values, _: values.to_physical())


def from_codes(lists: pl.Expr, dtype: pl.List) -> pl.Expr:
    return _each_enum(lists, dtype, lambda codes, enum: codes.cat.to(enum))


def named_items(option: str, values: pl.Series, item: Any) -> pl.Series:
    """The `values` of `option`, as they compare with items that cross by `as_codes`."""

    def codes(texts: pl.Expr, enum: pl.Enum) -> pl.Expr:
        # A text that is no category must equal nothing, not even a null.
        known = texts.cast(enum, strict=False).to_physical().cast(pl.Int64)
        return pl.when(texts.is_not_null()).then(known.fill_null(-1))

    texts = values.cast(plain(values.dtype))
    if plain(item) == item:
        return texts
    if texts.dtype.base_type() not in _alike(plain(item)):
        template = "{" + option + "} holds {0!r}, but the items are of type {1}; write it as {2}"
        spelling = "text" if isinstance(item, pl.Enum) else "they are"
        raise OptionTypeError(template, values[0], item.base_type(), spelling)
    return pl.select(_each_enum(pl.lit(texts), item, codes, given=texts.dtype)).to_series()


def _alike(dtype: pl.DataType) -> tuple[Any, ...]:
    return (pl.List, pl.Array) if isinstance(dtype, pl.List | pl.Array) else (dtype.base_type(),)


def _each_enum(
    values: pl.Expr, dtype: Any, change: Callable[[pl.Expr, pl.Enum], pl.Expr], given: Any = None
) -> pl.Expr:
    """Applies `change` wherever `dtype` has an Enum. `given` is the type of `values`, which may
    have a List where `dtype` has an Array."""
    given = dtype if given is None else given
    if isinstance(dtype, pl.Enum):
        return change(values, dtype)
    if plain(dtype) == dtype:
        return values
    if isinstance(dtype, pl.Struct) and isinstance(given, pl.Struct):
        own = dtype.to_schema()
        return values.struct.with_fields(
            _each_enum(pl.field(name), own[name], change, field).alias(name)
            for name, field in given.to_schema().items()
            if name in own
        )
    if isinstance(dtype, pl.List | pl.Array) and isinstance(given, pl.List | pl.Array):
        elements = _each_enum(pl.element(), dtype.inner, change, given.inner)
        return (
            values.list.eval(elements) if isinstance(given, pl.List) else values.arr.eval(elements)
        )
    return values
