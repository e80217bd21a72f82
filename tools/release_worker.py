"""Runs whichever graphstat is first on the path, for compare_release.py. It relies only on what every release has.

`interface` prints a line for each promise of the Python interface. `run` reads lines of an output file and a command.
"""

import dataclasses
import gc
import importlib
import inspect
import os
import pkgutil
import shlex
import sys
import traceback
import typing

import typer

import graphstat
from graphstat.__main__ import main


def parameters_of(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
        yield f"{name} takes {parameter.name} {place}"
        if parameter.default is not parameter.empty:
            yield f"{name} doesn't need {parameter.name}"


def record_types(annotation):
    if dataclasses.is_dataclass(annotation):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from record_types(argument)


def interface():
    """The exports with their parameters, and the attributes of every record that they lead to."""
    exports = {name: getattr(graphstat, name) for name in graphstat.__all__}
    for name, export in exports.items():
        yield f"graphstat exports {name}"
        if inspect.isfunction(export) or dataclasses.is_dataclass(export):
            yield from parameters_of(name, export)
    records = [export for export in exports.values() if dataclasses.is_dataclass(export)]
    for record in records:
        fields = dataclasses.fields(record)
        attributes = {field.name for field in fields} | set(dir(record))
        yield from (f"{record.__name__} has {name}" for name in attributes if not name.startswith("_"))
        records += {inner for field in fields for inner in record_types(field.type) if inner not in records}


def run(file, arguments):
    """In a process of its own, as a user would. Notes follow the result, and the exit code comes last."""
    with open(f"{file}.partial", "w") as output:
        if os.fork() == 0:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
            sys.argv = ["graphstat", *arguments]
            try:
                main()
            except Exception:
                traceback.print_exc()
            os._exit(70)
        print(f"exit {os.waitstatus_to_exitcode(os.wait()[1])}", file=output)
    os.replace(f"{file}.partial", file)


def import_everything():
    """Once here, and not in each of thousands of processes. typer imports more when it first runs a command."""
    modules = [module.name for module in pkgutil.walk_packages(graphstat.__path__, "graphstat.")]
    for name in [*modules, "networkx", "tabulate"]:
        importlib.import_module(name)
    app = typer.Typer()
    app.command()(lambda word: None)
    app(["word"], standalone_mode=False)
    gc.freeze()


if __name__ == "__main__":
    if sys.argv[1] == "interface":
        print(*interface(), sep="\n")
    else:
        import_everything()
        for file, *arguments in map(shlex.split, sys.stdin.readlines()):
            run(file, arguments)
