"""The entry point: the list of commands, progress on standard error, and one message per failure."""

import errno
import logging
import os
import signal
import sys
import warnings
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from edgeleaf.cli.output import printable
from edgeleaf_runtime.errors import EdgeleafError

app = typer.Typer(
    help="Prune and int8-quantize leaf-disease classifiers, and validate the result.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _name in ("train", "export", "predict", "bench", "evaluate", "explain", "inspect", "android", "models"):
    app.command()(getattr(import_module(f"edgeleaf.cli.{_name}"), _name))

INTERRUPTED = 130


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"edgeleaf {version('edgeleaf')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


@app.callback()
def _start(_version: Annotated[bool, _VERSION] = False) -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # the libraries' deprecations are not the user's to act on
    # A stream of its own keeps progress visible while an engine's noise on descriptor 2 is silenced.
    handler = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    handler.setFormatter(_Printable())
    for name in ("edgeleaf", "edgeleaf_export"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    try:
        app()
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            print("Interrupted. Earlier results are untouched.", file=sys.stderr)
        raise
    except OSError as error:
        where = printable(f" ({error.filename})") if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            sys.exit(f"Error: the disk is full{where}. Free some space, or write elsewhere with --out.")
        sys.exit(f"Error: {error.strerror or error}{where}. Check the path and its permissions.")
    except EdgeleafError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        sys.exit(error.exit_code)
