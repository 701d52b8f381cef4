"""Asking before a large allocation, because Polars ends the process when one fails."""

from polars_itemsets import _native
from polars_itemsets._runtime.errors import ExplainedError, Message

# Measuring takes about as long as filling a few megabytes.
_UNMEASURED_BYTES = 32 << 20


class InputTooLargeError(ExplainedError, MemoryError):
    """Reading or reshaping the data would take more memory than is free."""


def fits_in_memory(n_bytes: float) -> bool:
    """Whether `n_bytes` more can be spared."""
    return n_bytes <= _UNMEASURED_BYTES or n_bytes <= _native.available_memory()


def require_memory(n_bytes: float, cause: str, *values: object) -> None:
    """Raise unless `n_bytes` more fit. `cause` and `values` make a `Message` of their use."""
    if not fits_in_memory(n_bytes):
        raise InputTooLargeError(
            "{0} would take about {1:,.0f} MB of memory, and {2:,.0f} MB can be spared",
            Message(cause, *values),
            n_bytes / 1e6,
            _native.available_memory() / 1e6,
        )
