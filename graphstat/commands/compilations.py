"""How often was each cluster or function compiled, and which input changed each time?"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import NamedTuple

from graphstat.analyses.clusters.clustering import Boundary, BoundaryTensor, Compilation, CompiledInput
from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.formats.dump_names import DumpedModule
from graphstat.ir.graph import Graph
from graphstat.ir.shape import format_dims
from graphstat.reports import words
from graphstat.reports.report import Column, Table

_CHANGES_SHOWN = 3


class Compiled(NamedTuple):
    """What a module's last stage says."""

    module: DumpedModule
    inputs: tuple[CompiledInput, ...]
    fusions: int | None


def inputs_of(graph: Graph) -> tuple[CompiledInput, ...]:
    return tuple(CompiledInput(own.key, own.dtype, own.shape) for entry in graph.signatures for own in entry.inputs)


def compilations(modules: Sequence[Compiled], boundaries: Sequence[Boundary] = ()) -> tuple[Compilation, ...]:
    """Those of one cluster or function follow each other, in the order given."""
    boundary_of = {own.cluster: own for own in boundaries}
    rows: dict[tuple[str, str], list[Compilation]] = {}
    for module, inputs, fusions in modules:
        inputs = _with_tensors(inputs, boundary_of[module.function]) if module.function in boundary_of else inputs
        earlier = rows.setdefault((module.folder, module.function), [])
        before = earlier[-1].inputs if earlier else None
        earlier.append(Compilation(module.function, module.name, module.file, inputs, before, fusions))
    return tuple(row for own in rows.values() for row in own)


def _with_tensors(inputs: tuple[CompiledInput, ...], boundary: Boundary) -> tuple[CompiledInput, ...]:
    """XLA gets a cluster's tensors, apart from those that it needs as constants, and then its variables.

    The order within each kind isn't in the dump, so an input is named only if no other tensor can be meant.
    """
    passed = [own for own in boundary.inputs if not own.value_varies]
    first_variable = sum(own.dtype != "resource" for own in passed)
    fitting = [
        [own.name for own in passed if (own.dtype == "resource") == (place >= first_variable) and _fits(given, own)]
        for place, given in enumerate(inputs)
    ]
    uses = Counter(name for names in fitting for name in names)
    if not (len(passed) == len(inputs) == len(uses) and all(fitting)):  # later passes have changed the boundary
        return inputs
    sure = [[name for name in names if len(names) == 1 or uses[name] == 1] for names in fitting]
    return tuple(
        replace(own, tensor=names[0]) if len(names) == 1 else own for own, names in zip(inputs, sure, strict=True)
    )


def _fits(given: CompiledInput, tensor: BoundaryTensor) -> bool:
    if tensor.dtype not in ("resource", given.dtype):
        return False
    if tensor.shape is None or given.shape is None:
        return True
    sizes = zip(tensor.shape, given.shape, strict=False)
    return len(tensor.shape) == len(given.shape) and all(size in (None, other) for size, other in sizes)


def repeated(modules: Sequence[DumpedModule]) -> list[str]:
    """In words, those that were compiled more than once."""
    counts = Counter((own.folder, own.function) for own in modules)
    return [f"{function} ({count:,} times)" for (_, function), count in counts.most_common() if count > 1]


def of_repeated(rows: Sequence[Compilation], sizes: Mapping[str, int]) -> tuple[Compilation, ...]:
    """Those of what was compiled more than once, with the largest first. `sizes` is by file."""
    groups = [list(own) for _, own in groupby(rows, lambda row: (os.path.dirname(row.file), row.cluster))]
    groups.sort(key=lambda own: -sizes[own[0].file])
    return tuple(row for own in groups if len(own) > 1 for row in own)


def advice(rows: Sequence[Compilation]) -> Iterator[Diagnostic]:
    again = [row for row in rows if row.inputs_before is not None]
    if names := list(dict.fromkeys(row.cluster for row in again if row.changed)):
        yield diagnostic("new-shapes", names)
    # JAX compiles each op that runs outside jit, such as the broadcast in jnp.ones, and that is no fault.
    if names := list(dict.fromkeys(row.cluster for row in again if not row.changed and row.fusions not in (0, 1))):
        yield diagnostic("same-shapes", names)


def table(rows: Sequence[Compilation], first_key: str) -> Table:
    columns = [
        Column(first_key, value=lambda row: row.cluster),
        Column("module"),
        Column("file", readers="programs"),
        Column("inputs", value=lambda row: _as_data(row.inputs), readers="programs"),
        Column("changed", value=lambda row: _as_data(row.changed), readers="programs"),
        Column("fusions", "count"),
        Column("changed", value=_changes_in_words, readers="people"),
    ]
    return Table("compilations", "Compilations", columns, rows)


def _as_data(inputs: Sequence[CompiledInput]) -> list[Mapping[str, object]]:
    return list(map(asdict, inputs))


def _changes_in_words(row: Compilation) -> str:
    if row.inputs_before is None:
        return "(the first time)"
    if len(row.inputs) != len(row.inputs_before):
        return f"{words.counted(len(row.inputs), 'input')}, from {len(row.inputs_before):,}"
    changes = [_change(old, new) for old, new in zip(row.inputs_before, row.inputs, strict=True) if new in row.changed]
    more = [f"{len(changes) - _CHANGES_SHOWN:,} more"] if len(changes) > _CHANGES_SHOWN else []
    return ", ".join(changes[:_CHANGES_SHOWN] + more) or "(no shape: a static value, or the function itself)"


def _change(old: CompiledInput, new: CompiledInput) -> str:
    before, after = (
        ("" if old.dtype == new.dtype else own.dtype or "?") + format_dims(own.shape) for own in (old, new)
    )
    return f"{new.tensor or new.name} {before} -> {after}"
