"""A folder of XLA's dumps stands for its largest module. Each stage of that module is a section."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from graphstat.diagnostics import Diagnostic, diagnostic
from graphstat.errors import GraphstatError
from graphstat.formats.dump_names import DumpedModule, Stage
from graphstat.ir.attrs import AttrValue, FunctionRef, LoadedAttrs
from graphstat.ir.graph import Function, Graph, Node, Section


def read(
    folder: str, modules: Sequence[DumpedModule], section: int | str | None, load: Callable[[str], Graph]
) -> Graph:
    module, *others = sorted(modules, key=_file_size, reverse=True)
    stages = module.stages
    if isinstance(section, int):
        if not 1 <= section <= len(stages):
            raise GraphstatError(f"{folder}: {module.name} has sections 1 to {len(stages):,}, and no section {section}")
        graph, notes = load(stages[section - 1].file), [diagnostic("module", module.name, stages[section - 1].title)]
    elif section:
        graph, notes = _joined(folder, stages, load), [diagnostic("all-stages", module.name, len(stages))]
    else:
        graph, notes = load(module.file), _about_last_stage(module)
    notes += [diagnostic("other-modules", len(modules), [own.name for own in others])] if others else []
    return replace(graph, dump_folder=folder, diagnostics=(*notes, *graph.diagnostics))


def _file_size(module: DumpedModule) -> int:
    return os.path.getsize(module.file) if os.path.exists(module.file) else 0


def _about_last_stage(module: DumpedModule) -> list[Diagnostic]:
    last = module.stages[-1]
    notes = [diagnostic("module", module.name, "as compiled" if last.is_compiled else last.title)]
    passes = sum(stage.step is not None for stage in module.stages)
    return notes + ([diagnostic("pass-dumps", passes)] if passes else [])


def _joined(folder: str, stages: Sequence[Stage], load: Callable[[str], Graph]) -> Graph:
    """The stages repeat each other's names, so each gets its number in front of them."""
    nodes, functions, sections, diagnostics = list[Node](), list[Function](), [], list[Diagnostic]()
    for number, stage in enumerate(stages, start=1):
        graph, prefix = load(stage.file), f"{number}/"
        own_nodes = [_with_names(_with_callees(graph, node, prefix), prefix) for node in graph.nodes]
        own_functions = [_function(graph, function, prefix) for function in graph.functions]
        names = frozenset(node.name for node in own_nodes), frozenset(own.name for own in own_functions)
        sections.append(Section(number, stage.title, *names))
        nodes += own_nodes
        functions += own_functions
        diagnostics += graph.diagnostics
    whole = Graph(tuple(nodes), tuple(functions), container="hlo", file=folder, sections=tuple(sections))
    return replace(whole, diagnostics=tuple(dict.fromkeys(diagnostics)))


def _function(graph: Graph, function: Function, prefix: str) -> Function:
    nodes = tuple(_with_callees(graph, node, prefix) for node in function.nodes)
    return replace(function, spec=replace(function.spec, name=prefix + function.name), nodes=nodes)


def _with_names(node: Node, prefix: str) -> Node:
    inputs = [prefix + own for own in node.data_inputs] + [f"^{prefix}{own[1:]}" for own in node.control_inputs]
    return replace(node, name=prefix + node.name, inputs=tuple(inputs))


def _with_callees(graph: Graph, node: Node, prefix: str) -> Node:
    def renamed(value: AttrValue) -> AttrValue:
        if isinstance(value, tuple):
            return tuple(map(renamed, value))  # type: ignore[arg-type]
        return replace(value, name=prefix + value.name) if isinstance(value, FunctionRef) else value

    if not graph.callees(node):
        return node
    attrs = LoadedAttrs({key: renamed(value) for key, value in node.attrs.items()})
    attrs.fingerprint = object()
    return replace(node, attrs=attrs)
