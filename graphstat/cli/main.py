"""Picks the command, and turns every expected failure into a message and an exit code."""

import os
import sys
from collections.abc import Callable, Collection
from typing import Annotated

import typer

from graphstat.cli import describe, explore, files
from graphstat.cli.artifact import Artifact
from graphstat.cli.wiring import as_command
from graphstat.errors import GraphstatError, shorten, suggestions
from graphstat.render.cells import printable
from graphstat.reports.report import Report
from graphstat.version import __version__

COMMANDS: tuple[Callable[..., Report | Artifact], ...] = (*describe.COMMANDS, *explore.COMMANDS, *files.COMMANDS)
_NAMES = [command.__name__ for command in COMMANDS]
_OWN_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"graphstat {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


def _root(version: Annotated[bool, _VERSION] = False) -> None:
    """What is in a TensorFlow graph file, without TensorFlow.

    \b
    graphstat model.pbtxt            the same as: graphstat summary model.pbtxt
    graphstat ops model.pbtxt --json
    graphstat clusters dump.pbtxt.gz
    """


def build_app(names: Collection[str] = _NAMES) -> typer.Typer:
    app = typer.Typer(
        rich_markup_mode=None,  # rich would eat a shape such as [batch,224]
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
    )
    app.callback()(_root)
    for command in COMMANDS:
        if command.__name__ in names:
            app.command(command.__name__, short_help=(command.__doc__ or "").partition("\n")[0])(as_command(command))
    return app


def _with_command(arguments: list[str]) -> list[str]:
    """`graphstat FILE` is `graphstat summary FILE`."""
    if not arguments or arguments[0] in _NAMES or arguments[0] in _OWN_OPTIONS:
        return arguments
    first = arguments[0]
    if first.isalpha() and not os.path.exists(first):
        hint = suggestions(first, _NAMES) or " Try graphstat --help."
        raise GraphstatError(f"{shorten(first)} is neither a command nor a file.{hint}")
    return ["summary", *arguments]


def run(arguments: list[str]) -> int:
    """The exit code."""
    try:
        arguments = _with_command(arguments)
        # Setting up a command takes time, so only the one that runs is set up.
        app = build_app(arguments[:1] if arguments and arguments[0] in _NAMES else _NAMES)
        try:
            app(args=arguments, prog_name="graphstat")
        finally:
            sys.stdout.flush()
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 0
    except GraphstatError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("there is not enough memory")
    except OSError as error:
        return _fail(f"{error.filename or 'standard output'}: {error.strerror}")
    return 0


def _fail(message: str) -> int:
    print("graphstat:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return 2
