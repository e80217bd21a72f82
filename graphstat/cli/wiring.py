"""Turns a function that returns a Report or an Artifact into a typer command."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import typer

from graphstat.cli.artifact import Artifact, save
from graphstat.cli.options import Reader
from graphstat.cli.output import Output, print_diagnostics
from graphstat.cli.progress import status
from graphstat.commands.views import small_model_hint
from graphstat.reports.report import Report

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_OF_THE_FILE = ("ops", "nodes", "show", "path", "shapes", "functions")


def as_command(function: Callable[..., Report | Artifact]) -> Callable[..., None]:
    """A parameter whose type is a dataclass becomes that class's options. A Report gets the output options."""
    signature = inspect.signature(function)
    declared = signature.parameters
    groups: dict[str, Any] = {key: p.annotation for key, p in declared.items() if is_dataclass(p.annotation)}
    if signature.return_annotation is Report:
        groups["printer"] = Output
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def command(**options: Any) -> None:
        for name, group in groups.items():
            options[name] = group(**{member: options.pop(member) for member in members[name]})
        printer = options.pop("printer", None)
        with status.shown():
            result = function(**options)
        if isinstance(result, Artifact):
            save(result.path, result.content)
            print_diagnostics(result.diagnostics)
        else:
            printer.print(_with_files(result, options["reader"]))
            raise typer.Exit(2 if result.is_incomplete else int(result.says_no))

    own = [parameter for name, parameter in declared.items() if name not in groups]
    parameters = [p.replace(kind=_KEYWORD) for p in (*own, *(p for group in members.values() for p in group.values()))]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = function.__doc__
    return command


def _with_files(report: Report, reader: Reader) -> Report:
    """Adds which files were read, in which view, and the notes about that."""
    programs = reader.programs
    facts = {"view": programs[-1].view_name, **report.facts} if programs else report.facts
    if len(programs) == 1:
        (program,) = programs
        hint = small_model_hint(program) if report.command in _OF_THE_FILE else []
        diagnostics = [*program.graph.diagnostics, *program.diagnostics, *report.diagnostics, *hint]
        facts = {"file": program.graph.file, **facts}
        return report._replace(facts=facts, diagnostics=list(dict.fromkeys(diagnostics)))
    diagnostics = [own._replace(file=program.graph.file) for program in programs for own in program.graph.diagnostics]
    about_views = [note for program in programs for note in [*program.diagnostics, *small_model_hint(program)][:1]]
    diagnostics += dict.fromkeys(about_views)
    return report._replace(facts=facts, diagnostics=[*diagnostics, *report.diagnostics])
