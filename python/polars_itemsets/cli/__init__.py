"""The `itemsets` command."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click
import polars as pl

from polars_itemsets._runtime.errors import ExplainedError, OptionError, OptionTypeError
from polars_itemsets.cli.commands import itemsets
from polars_itemsets.cli.flags import spell
from polars_itemsets.cli.formats import without_controls

_USAGE, _FAILURE, _INTERRUPTED, _TERMINATED = 2, 1, 130, 143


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
    except ExplainedError as error:
        is_usage = isinstance(error, OptionError | OptionTypeError)
        _fail(error.message.spelled(spell), _USAGE if is_usage else _FAILURE)
    except (ValueError, TypeError, MemoryError, ImportError, RuntimeError) as error:
        _fail(str(error) or type(error).__name__, _FAILURE)
    except BrokenPipeError:
        _drop_pending_output()
    except OSError as error:
        if error.filename:
            _fail(f"{error.filename}: {error.strerror}", _FAILURE)
        _drop_pending_output()
        _fail(str(error), _FAILURE)
    except pl.exceptions.PolarsError as error:
        # The lines after the first show Polars' query plan.
        _fail(str(error).partition("\n")[0], _FAILURE)
    sys.exit(0)


def _drop_pending_output() -> None:
    """Or Python would try to write it again as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {without_controls(message)}", err=True)
    sys.exit(status)
