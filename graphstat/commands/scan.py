"""Which of these hundreds of dumps is the one I want?"""

import gc
import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from graphstat.analyses.clusters.clustering import Compilation, CompiledInput
from graphstat.analyses.clusters.recorded import has_marks
from graphstat.commands import compilations
from graphstat.diagnostics import Diagnosed, Diagnostic, diagnostic
from graphstat.errors import GraphstatError
from graphstat.formats.containers import CONTAINERS, container_of
from graphstat.formats.dump_names import DumpedModule, module_prefix, modules_among
from graphstat.formats.loader import load
from graphstat.formats.reading import DEFAULT_MAX_BYTES, Progress
from graphstat.ir.graph import Graph
from graphstat.program import Program
from graphstat.reports import words
from graphstat.reports.report import Column, Report, Table

# Content decides what is a graph. A name only decides whether a file that isn't one deserves a row.
_GRAPH_NAMES = re.compile(
    r"(\.(pb|pbtxt|pbtext|txtpb|textproto|meta|graphdef|mlir|hlo|tflite)|\bmodel\.json)(\.gz)?$|tfevents", re.I
)
_BESIDE_A_SAVED_MODEL = ("variables", "assets", "fingerprint.pb", "keras_metadata.pb")
_MAX_PROCESSES = 61  # the most that a pool may have on Windows
_FILES_PER_PROCESS = 4  # starting a process for fewer costs more than it saves


@dataclass(frozen=True, slots=True)
class ScannedFile:
    file: str
    container: str | None = None
    nodes: int | None = None
    functions: int | None = None
    function_nodes: int | None = None
    clusters: int | None = None
    """Recorded ones, or fusions."""
    clustered_nodes: int | None = None
    error: str | None = None
    module: str | None = None
    stage: str | None = None
    """With the module, for a dump of XLA's."""
    inputs: tuple[CompiledInput, ...] = field(default=(), repr=False)
    """Only of HLO."""


@dataclass(frozen=True, slots=True)
class ScannedModule:
    module: str
    file: str
    """That of its last stage, which the figures are of."""
    stages: tuple[str, ...]
    """Without the passes."""
    passes: int
    instructions: int | None
    fusions: int | None


@dataclass(frozen=True, slots=True)
class Scan(Diagnosed):
    files: tuple[ScannedFile, ...]
    """Those with most nodes in their main graph first, and unreadable ones last."""
    diagnostics: tuple[Diagnostic, ...]
    modules: tuple[ScannedModule, ...] = ()
    """Those that XLA has dumped, with the largest first."""
    compilations: tuple[Compilation, ...] = ()
    """Of the functions that were compiled more than once."""


def scan(
    *paths: str | os.PathLike[str],
    processes: int | None = 1,
    tags: Collection[str] | None = None,
    max_bytes: int = DEFAULT_MAX_BYTES,
    progress: Progress | None = None,
    section: int | str | None = None,
) -> Scan:
    """A row for each file, and for each graph file under each folder. `processes=None` uses every core."""
    rows, expected = list[ScannedFile](), dict[str, bool]()
    for path in map(os.fsdecode, paths):
        if path != "-" and not os.path.exists(path):
            raise GraphstatError(f"{path}: No such file or directory")
        if os.path.isdir(path):
            for file in _files_under(path, rows):
                expected[file] = file in expected or bool(_GRAPH_NAMES.search(Path(file).name))
        else:
            expected[path] = True
    skipped = 0
    scanned = _each(partial(_scan_file, tags, max_bytes, section), list(expected), processes)
    for done, row in enumerate(scanned, start=1):
        if row.error and not expected[row.file]:
            skipped += 1
        else:
            rows.append(row)
        if progress:
            progress("scanning", done / len(expected))
    rows.sort(key=lambda row: (row.error is not None, -_size(row), -(row.clustered_nodes or 0), row.file))
    return _with_modules(Scan(tuple(rows), (diagnostic("not-graphs", skipped),) if skipped else ()))


def _with_modules(found: Scan) -> Scan:
    rows = {row.file: row for row in found.files}
    modules = modules_among(rows)
    for module in modules:
        rows |= {own.file: replace(rows[own.file], module=module.name, stage=own.title) for own in module.stages}
    listed = sorted((_module_row(own, rows[own.file]) for own in modules), key=lambda row: -(row.instructions or 0))
    every = compilations.compilations([_compiled(own, rows[own.file]) for own in modules if not rows[own.file].error])
    again = compilations.of_repeated(every, {row.file: row.instructions or 0 for row in listed})
    return Scan(tuple(rows.values()), (*found.diagnostics, *compilations.advice(again)), tuple(listed), again)


def _module_row(module: DumpedModule, last: ScannedFile) -> ScannedModule:
    stages = tuple(own.title for own in module.stages if own.step is None)
    passes = len(module.stages) - len(stages)
    return ScannedModule(
        module.name, module.file, stages, passes, None if last.error else _size(last), _compiled(module, last).fusions
    )


def _compiled(module: DumpedModule, last: ScannedFile) -> compilations.Compiled:
    return compilations.Compiled(module, last.inputs, last.clusters if module.stages[-1].is_compiled else None)


def read_modules(modules: Sequence[DumpedModule]) -> tuple[list[compilations.Compiled], list[Diagnostic]]:
    """With a warning for each that can't be read."""
    rows = [_scan_file(None, DEFAULT_MAX_BYTES, None, own.file) for own in modules]
    faults = [diagnostic("fault", row.error)._replace(file=row.file) for row in rows if row.error]
    return [_compiled(own, row) for own, row in zip(modules, rows, strict=True) if not row.error], faults


def _size(row: ScannedFile) -> int:
    """Only a GraphDef has its work in the main graph."""
    is_in_functions = row.container and not CONTAINERS[row.container].holds_graph_def
    return (row.nodes or 0) + (row.function_nodes or 0 if is_in_functions else 0)


def _files_under(top: str, failures: list[ScannedFile]) -> Iterator[str]:
    def record(error: OSError) -> None:
        failures.append(ScannedFile(error.filename, error=error.strerror))

    for folder, folders, names in os.walk(top, onerror=record):
        is_model = any(name.startswith("saved_model.pb") for name in names)
        ignored = {*(_BESIDE_A_SAVED_MODEL if is_model else ()), *_beside_modules([*names, *folders])}
        folders[:] = [name for name in folders if name not in ignored and not name.startswith(".")]
        for path in (os.path.join(folder, name) for name in names if name not in ignored):
            if os.path.isfile(path) or not os.path.exists(path):  # a pipe would block, but a broken link is news
                yield path


def _beside_modules(names: list[str]) -> set[str]:
    """All that XLA wrote for a module, apart from one file for each stage."""
    modules = modules_among(names)
    prefixes, stages = {own.prefix for own in modules}, {stage.file for own in modules for stage in own.stages}
    return {name for name in names if module_prefix(name) in prefixes} - stages


def _each(job: Callable[[str], ScannedFile], files: list[str], processes: int | None) -> Iterable[ScannedFile]:
    workers = min(processes or os.cpu_count() or 1, len(files) // _FILES_PER_PROCESS, _MAX_PROCESSES)
    if workers < 2 or "-" in files:
        yield from map(job, files)
        return
    from concurrent.futures import ProcessPoolExecutor  # slow to import
    from concurrent.futures.process import BrokenProcessPool

    with ProcessPoolExecutor(workers) as pool:
        try:
            yield from pool.map(job, files, chunksize=min(16, 1 + len(files) // (8 * workers)))
        except BrokenProcessPool:
            raise GraphstatError("A process was killed, perhaps for lack of memory. Try --jobs 1.") from None


def _scan_file(tags: Collection[str] | None, max_bytes: int, section: int | str | None, file: str) -> ScannedFile:
    gc.collect(0)  # the command line turns collection off, and the last file's graph is no longer needed
    try:
        graph = load(file, tags=tags, max_bytes=max_bytes, section=section)
    except GraphstatError as error:
        return ScannedFile(file, error=str(error).split("\n")[0].removeprefix(f"{file}:").strip())
    program = Program(graph)
    searched = [(None, graph.nodes)] if container_of(graph).holds_graph_def else graph.bodies()
    bodies = [name for name, nodes in searched if has_marks(nodes)]
    clusters = [cluster for name in bodies for cluster in program.marks(program.flows[name]).clusters]
    clusters += program.fusions
    is_hlo = container_of(graph).has_fusions
    return ScannedFile(
        file=file,
        container=graph.container,
        nodes=len(graph.nodes),
        functions=len(graph.functions),
        function_nodes=sum(function.size for function in graph.all_functions),
        clusters=len(clusters),
        clustered_nodes=sum(cluster.size for cluster in clusters),
        inputs=compilations.inputs_of(graph) if is_hlo else (),
    )


def report(answer: Scan) -> Report:
    sizes = ("nodes", "functions", "function_nodes", "clusters", "clustered_nodes")
    columns = [Column("file"), Column("container", missing=""), *(Column(key, "count", missing="") for key in sizes)]
    columns.append(Column("error", missing="", optional=True))
    columns += [Column(key, missing="", readers="programs") for key in ("module", "stage")]
    failed = sum(row.error is not None for row in answer.files)
    line = words.counted(len(answer.files) - failed, "graph")
    line += f", {words.counted(failed, 'unreadable file')}" if failed else ""
    line += f"; XLA dumped {words.counted(len(answer.modules), 'module')}" if answer.modules else ""
    others = [row for row in answer.files if row.error or not row.module]
    tables = [
        Table("files", None if answer.modules else "", columns, answer.files),
        _modules_table(answer.modules),
        compilations.table(answer.compilations, "function"),
        *([Table("other_files", "Other files", columns, others, is_fact=True)] if answer.modules else []),
    ]
    footer = [("To open the first", f"graphstat {shlex.quote(own.file)}") for own in answer.modules[:1]]
    return Report("scan", {}, [("", line)], tables, answer.diagnostics, footer=footer)


def _modules_table(modules: Sequence[ScannedModule]) -> Table:
    """People see a module once, and not once for each stage."""
    columns = [
        Column("module", readers="programs"),
        Column("file", readers="programs"),
        Column("files", value=lambda row: os.path.join(os.path.dirname(row.file), f"{row.module}*"), readers="people"),
        Column("stages"),
        Column("passes", "count", optional=True),
        *(Column(key, "count") for key in ("instructions", "fusions")),
    ]
    return Table("modules", "Modules", columns, modules)


def load_for_clusters(path: str, read: Callable[[str], Graph], max_bytes: int = DEFAULT_MAX_BYTES) -> Graph:
    """Where clusters are asked for, a folder with TensorFlow's dumps stands for the one that matters most."""
    if not (picked := os.path.isdir(path) and _pick_dump(path, max_bytes)):
        return read(path)
    graph = read(picked[0])
    return replace(graph, dump_folder=path, diagnostics=(*picked[1], *graph.diagnostics))


def _pick_dump(folder: str, max_bytes: int) -> tuple[str, list[Diagnostic]] | None:
    """Of a folder of TensorFlow's dumps, the one with most clustered nodes, and notes. None for any other folder."""
    for stage in ("mark_for_compilation", "before_mark_for_compilation"):
        paths = [str(path) for path in Path(folder).glob(f"{stage}*.pbtxt*") if "annotated" not in path.name]
        dumps = [row for row in scan(*paths, max_bytes=max_bytes).files if not row.error]
        if dumps:
            best, *others = sorted(dumps, key=lambda row: -(row.clustered_nodes or 0))
            most = "clustered nodes" if best.clustered_nodes else "nodes"
            picked = diagnostic("dump", words.counted(len(dumps), f"{stage} dump"), best.file, most)
            clustered = [f"{Path(row.file).name} ({row.clustered_nodes:,})" for row in others if row.clustered_nodes]
            return best.file, [picked, diagnostic("other-dumps", clustered)] if clustered else [picked]
    return None
