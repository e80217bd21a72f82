"""Which view a command answers for. docs/views.md has the rules in words."""

from dataclasses import replace

from graphstat.analyses.clusters.options import DEFAULT_CLUSTERING
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import TooLarge
from graphstat.graph.lookup import rewrite_of
from graphstat.graph.selection import needed_parts
from graphstat.graph.signatures import default_signature
from graphstat.program import Program

_SMALL_PART = 2 / 3


def in_view(program: Program, default: str) -> Program:
    """The view that the user chose, else the one that their options imply, else the command's default."""
    selection = program.selection
    if program.view or selection.view:
        return program.as_view(selection.view or program.view_name)
    try:
        viewed = program.as_view(_implied_view(program, default))
    except TooLarge as error:
        return replace(program, diagnostics=(diagnostic("no-view", str(error)),))
    walked = [*selection.upstream_of, *selection.downstream_of]
    rewrites = [found[1] for written in walked if (found := rewrite_of(viewed.graph, written))]
    return program if any(own.reason == "pruned" for own in rewrites) and not selection.fetch else viewed


def as_chosen(program: Program) -> Program:
    """The view that the user chose, else the file. Options for clusters don't choose it."""
    return in_view(program, "file") if program.selection.view or program.selection.fetch else program


def _implied_view(program: Program, default: str) -> str:
    selection, options = program.selection, program.cluster_options
    if not selection.fetch and (selection.function is not None or options.source == "recorded"):
        return "file"
    if selection.clusters or (default == "file" and options != DEFAULT_CLUSTERING):
        return "optimized"
    return "model" if selection.fetch and default == "file" else default


def small_model_hint(program: Program) -> list[Diagnostic]:
    """For a user who asked about the whole file, and may have meant the model."""
    selection, signature = program.selection, default_signature(program.graph)
    if signature is None or signature.is_implied:  # a file without signatures has nothing but its model
        return []
    if program.view or selection.view or selection.function or selection.signature:
        return []
    needed = sum(len(part.nodes) for part in needed_parts(program.graph, program.needed_by_default))
    in_file = sum(len(nodes) for _, nodes in program.graph.bodies())
    return [] if needed > _SMALL_PART * in_file else [diagnostic("small-model", needed, in_file)]
