"""Altair, imported on first use: it is optional, and slow to import."""

from typing import TYPE_CHECKING

__all__ = ["alt"]

if TYPE_CHECKING:
    import altair as alt
else:

    class _Altair:
        def __getattr__(self, name: str) -> object:
            if name.startswith("_"):
                raise AttributeError(name)
            try:
                import altair
            except ImportError as error:
                raise ImportError(
                    "plots need Altair: pip install 'polars-itemsets[plot]'"
                ) from error
            return getattr(altair, name)

    alt = _Altair()
