"""Writes the closed itemsets to a folder of Parquet parts, here or on a cluster."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Unpack

import polars as pl

from polars_itemsets._cluster.fingerprint import fingerprint_of_parts
from polars_itemsets._cluster.folder import folder_path
from polars_itemsets._cluster.scheduling import check_client
from polars_itemsets._cluster.writing import sink
from polars_itemsets._engine.options import Column, Options, ScanOptions, shows
from polars_itemsets._engine.reading import read_request
from polars_itemsets._input.frames import Data

if TYPE_CHECKING:
    from distributed import Client


@shows(ScanOptions)
def sink_closed(
    data: Data,
    path: str | os.PathLike[str],
    items: Column | None = None,
    *,
    client: Client | None = None,
    **options: Unpack[ScanOptions],
) -> pl.LazyFrame:
    """Write the closed itemsets to a folder of Parquet parts, in bounded memory and in no order.

    Takes the arguments of `mine_closed` but `top_k`, `sort` and `memory_limit`. If a run is
    stopped, the same call resumes it; once the folder is finished, the same call only opens it,
    after writing again any part that is missing, cut short or replaced.

    Parameters
    ----------
    path
        A new or empty folder, or one that the same call has written to. With `client`, it must be
        on a file system that this process and all workers see at the same path.
    client
        Run on this Dask cluster. By default, on threads of this process.

    Returns
    -------
    LazyFrame
        A scan of the finished folder, with the columns of `mine_closed`.

    Raises
    ------
    FileExistsError
        If the folder holds other files, or the result of other data or options. It is left as is.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     found = sink_closed([["a", "b"], ["a", "c"], ["a"]], folder, minlen=2)
    ...     found.sort("itemset").collect().rows()
    [(['a', 'b'], 1, 2), (['a', 'c'], 1, 2)]
    """
    checked = Options.of("sink_closed", ScanOptions, options)
    place = folder_path(path)
    check_client(client)
    request = read_request(data, items, checked, client=client, digest=fingerprint_of_parts)
    with checked.run() as run:
        return sink(request, place, client, run)
