"""Telling a file's format."""

from polars_itemsets._input.files import cxt
from polars_itemsets._input.files.options import Format, ReadOptions
from polars_itemsets._input.files.source import Source, ending

_BY_ENDING: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".fimi": "fimi",
    ".spmf": "spmf",
    ".cxt": "cxt",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".ipc": "arrow",
    ".feather": "arrow",
    ".ndjson": "ndjson",
    ".jsonl": "ndjson",
}
_BY_START: dict[bytes, Format] = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",
}


def format_of_content(start: bytes, path: Source) -> Format | None:
    """The format that a file's first bytes tell, or else its name."""
    by_start = (found for magic, found in _BY_START.items() if start.startswith(magic))
    return next(by_start, None) or _BY_ENDING.get(ending(path))


def format_of_text(text: bytes, options: ReadOptions) -> Format | None:
    """The format of text whose name does not tell it. None stands for lines of words."""
    if text[:4096].lstrip().startswith((b'{"', b'{ "', b'["')):
        return "ndjson"
    if options.given():
        return "csv"
    return "cxt" if cxt.HEADER.match(text[:4096]) else None
