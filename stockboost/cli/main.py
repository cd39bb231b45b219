"""The `stockboost` command. Each subcommand lives in the module of its name, imported when it is used."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, TextIO

import click

from stockboost import __version__
from stockboost.errors import StockboostError
from stockboost.notifying import printing_notices
from stockboost.progress import bars_wanted
from stockboost.report.document import printable
from stockboost.report.text import wrap

COMMANDS = {
    "The assignment": ["learn", "testtraining", "testoneday", "study"],
    "Any table": ["fit", "predict", "evaluate", "tune", "compare", "show", "export"],
    "Prices and trading": ["prices", "download", "features", "backtest", "portfolio"],
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"stockboost.cli.{cmd_name}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(heading):
                formatter.write_dl([(name, cmd.get_short_help_str(80)) for name, cmd in commands if cmd])

    def invoke(self, ctx: click.Context) -> Any:
        bars_wanted.set(True)
        try:
            with printing_notices(wrap):
                return super().invoke(ctx)
        except StockboostError as error:
            # In a log, one line an error is easier to search.
            message = wrap(f"Error: {error}") if sys.stderr.isatty() else printable(str(error))
            raise click.ClickException(message.removeprefix("Error: ")) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Try fewer rows, columns or trees.") from error
        finally:
            bars_wanted.set(False)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="stockboost")
def main() -> None:
    """Boosted stumps, trees and honest backtests for prices and tables.

    \b
    Example:
      stockboost learn
      stockboost testtraining
    """


def run(*command: str) -> None:
    """Run as a process."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    sys.argv[1:1] = command  # on Windows click expands *.csv, but only in arguments that it fetches itself
    try:
        _prepare_process()
        main(prog_name="stockboost")
    except OSError as error:
        with suppress(OSError):
            click.echo(f"Error: {error.filename or 'Cannot write the output'}: {error.strerror}.", err=True)
        os._exit(1)  # a normal exit would try the write again
    finally:
        if interrupted:  # whatever error a library made of it, and without waiting for worker threads
            os._exit(130)


def _prepare_process() -> None:
    # Searching freshly imported libraries for garbage, now and at exit, takes a quarter of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.stdout, sys.stderr = _as_utf8(1), _as_utf8(2)


def _as_utf8(descriptor: int) -> TextIO:
    """Buffered even under PYTHONUNBUFFERED, where a write that the disk cuts short raises no error."""
    return open(descriptor, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)


def run_learn() -> None:
    run("learn")


def run_testtraining() -> None:
    run("testtraining")


def run_testoneday() -> None:
    run("testoneday")
