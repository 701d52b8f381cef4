"""The `itemsets` command."""

import errno
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click
import polars as pl

from polars_itemsets.cli.commands import itemsets

_USAGE, _FAILURE, _INTERRUPTED, _TERMINATED = 2, 1, 130, 143
_PLAIN_WORD = r"'[\w-]+'"


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command. Every failure ends as one message and a status."""
    # As an exception, termination still removes a half-written file.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
    try:
        with itemsets.make_context(
            "itemsets", list(sys.argv[1:] if arguments is None else arguments)
        ) as context:
            itemsets.invoke(context)
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(_USAGE)
    except click.UsageError as error:
        _fail(error.format_message(), _USAGE)
    except KeyboardInterrupt:
        click.echo("Interrupted", err=True)
        sys.exit(_INTERRUPTED)
    except (ValueError, TypeError, MemoryError, ImportError, RuntimeError) as error:
        _fail(str(error) or type(error).__name__, _FAILURE)
    except (OSError, pl.exceptions.PolarsError) as error:
        if isinstance(error, OSError) and error.filename:
            _fail(f"{error.filename}: {error.strerror}", _FAILURE)
        _drop_pending_output()
        # Polars' writers give no error number, so the text must tell.
        if os.strerror(errno.EPIPE) not in str(error):
            _fail(str(error).partition("\n")[0], _FAILURE)
    sys.exit(0)


def _drop_pending_output() -> None:
    """Or Python would try to write it again as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {_with_flags(message)}", err=True)
    sys.exit(status)


def _with_flags(message: str) -> str:
    """Respell the Python arguments in a message as options: `layout='long'` is --layout long."""
    flags = {
        parameter.name: next(flag for flag in parameter.opts if flag.startswith("--"))
        for command in itemsets.commands.values()
        for parameter in command.params
        if isinstance(parameter, click.Option)
    }

    def respell(match: re.Match[str]) -> str:
        name, value = match[1], match[2]
        if name not in flags:
            return match[0]
        if value in (None, "True"):
            return flags[name]
        if value == "False":
            return "--no-" + flags[name].removeprefix("--").removeprefix("has-")
        return f"{flags[name]} {value[1:-1] if re.fullmatch(_PLAIN_WORD, value) else value}"

    return re.sub(r"`(\w+)(?:=([^`]+))?`", respell, message)
