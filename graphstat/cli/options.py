"""Options that mean the same everywhere, each declared once. A command takes a whole group as one parameter."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from graphstat.analyses.clusters.options import ClusterOptions
from graphstat.cli.progress import status
from graphstat.commands.views import in_view
from graphstat.errors import GraphstatError, shorten
from graphstat.ir.graph import Graph
from graphstat.options import Selection, ShapeOptions, byte_count
from graphstat.program import Program

ViewName = StrEnum("ViewName", ["file", "model", "optimized"])
Target = StrEnum("Target", ["gpu", "cpu"])
Stage = StrEnum("Stage", ["mark", "final"])
_SIZE = r"([A-Za-z_]\w*)\s*=\s*([0-9]{1,20}(?:\s*,\s*[0-9]{1,20})*)"
_VIEW_HELP = "The file as written, the model, or the model optimized."

File = Annotated[str, typer.Argument(metavar="FILE", help="A graph, a SavedModel folder, or - for standard input.")]
Depth = Annotated[int, typer.Option(min=1, metavar="N", help="How many levels of a name make its scope.")]


@dataclass
class Reader:
    """Loads graphs, and keeps them for the notes and the `file` and `view` keys of the output."""

    tags: Annotated[str | None, typer.Option(metavar="A,B", help="The tags of the MetaGraph to read.")] = None
    max_size: Annotated[str, typer.Option(metavar="SIZE", help="Refuse input that unpacks to more.")] = "8GiB"
    section: Annotated[str | None, typer.Option(metavar="N|all", help="The part of an MLIR file, or XLA's stage.")] = (
        None
    )
    programs: list[Program] = field(default_factory=list, init=False)

    def program(
        self,
        file: str,
        view: str | None,
        within: "Within",
        how: "Prediction | None" = None,
        inputs: "Inputs | None" = None,
    ) -> Program:
        """`view` is the command's default. With None, the command picks its views itself."""
        options = within.selection(), (inputs or Inputs()).options(), (how or Prediction()).options()
        program = Program(self._read_dump(file) if view == "optimized" else self.read(file), *options)
        self.programs.append(in_view(program, view) if view else program)
        return self.programs[-1]

    def _read_dump(self, file: str) -> Graph:
        from graphstat.commands.scan import load_for_clusters

        return load_for_clusters(file, self.read, self.max_bytes)

    def read(self, file: str) -> Graph:
        """Without keeping it."""
        from graphstat.formats.loader import load

        graph = load(file, **self.load_options)
        status.update("working")
        return graph

    @property
    def load_options(self) -> dict[str, Any]:
        section = int(self.section) if self.section and re.fullmatch("[0-9]{1,20}", self.section) else self.section
        tags = None if self.tags is None else set(self.tags.replace(",", " ").split())
        return {"tags": tags, "max_bytes": self.max_bytes, "progress": status.update, "section": section}

    @property
    def max_bytes(self) -> int:
        return byte_count(self.max_size, "--max-size")


def _repeatable(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


@dataclass
class Within:
    function: Annotated[str | None, typer.Option(metavar="NAME", help="Look inside this library function.")] = None
    signature: Annotated[str | None, typer.Option(metavar="KEY", help="Only what this signature needs.")] = None
    view: Annotated[ViewName | None, typer.Option(help=_VIEW_HELP)] = None
    fetch: Annotated[list[str] | None, _repeatable("--fetch", "NODE", "Take this as the model's output.")] = None

    def selection(self) -> Selection:
        return Selection(**{key: value for key, value in vars(self).items() if value is not None})


@dataclass
class Select(Within):
    reachable: Annotated[bool, typer.Option("--reachable", help="Leave out functions that are never called.")] = False
    names: Annotated[list[str] | None, _repeatable("--name", "GLOB", "Only nodes with such a name.")] = None
    ops: Annotated[list[str] | None, _repeatable("--op", "GLOB", "Only nodes with such an op.")] = None
    devices: Annotated[list[str] | None, _repeatable("--device", "GLOB", "Only nodes on such a device.")] = None
    clusters: Annotated[list[str] | None, _repeatable("--cluster", "NAME", "Only nodes in this cluster.")] = None
    attrs: Annotated[list[str] | None, _repeatable("--attr", "KEY[=VALUE]", "Only nodes with this attr.")] = None
    upstream_of: Annotated[list[str] | None, _repeatable("--upstream-of", "NODE", "It, and what it needs.")] = None
    downstream_of: Annotated[list[str] | None, _repeatable("--downstream-of", "NODE", "It, and what needs it.")] = None
    hops: Annotated[int | None, typer.Option(min=0, metavar="N", help="Walk at most N edges up or down.")] = None


@dataclass
class Inputs:
    inputs: Annotated[list[str] | None, _repeatable("--input", "NAME=batch,224,224,3", "Set an input's shape.")] = None
    sizes: Annotated[list[str] | None, _repeatable("--size", "NAME=N", "Give an open size a value.")] = None
    batch: Annotated[int | None, typer.Option(min=0, metavar="N", help="The same as --size batch=N.")] = None

    def options(self) -> ShapeOptions:
        inputs, sizes = dict(map(_named_shape, self.inputs or ())), dict[str, list[int]]()
        for written in self.sizes or ():
            if not re.fullmatch(rf"\s*{_SIZE}(?:[\s,]+{_SIZE})*[\s,]*", written):
                raise GraphstatError(f"--size takes a name and a value, such as length=256, not {shorten(written)}.")
            for name, values in re.findall(_SIZE, written):
                sizes.setdefault(name, []).extend(map(int, re.findall("[0-9]+", values)))
        return ShapeOptions(inputs=inputs, batch=self.batch, sizes=sizes)


def _named_shape(written: str) -> tuple[str, list[int | str | None]]:
    name, equals, shape = written.rpartition("=")
    listed = re.sub(r"(?<![\w?])[-0-9?x]+(?![\w?])", _without_crosses, shape.strip(" []()"))
    sizes = listed.replace(",", " ").split()
    if not (equals and all(re.fullmatch(r"[0-9]{1,20}|\?|-1|[A-Za-z_]\w*", size) for size in sizes)):
        raise GraphstatError(f"--input takes a name and a shape, such as x=batch,224,224,3, not {shorten(written)}.")
    return name.strip(), [int(own) if own.isdigit() else None if own in ("?", "-1", "None") else own for own in sizes]


def _without_crosses(sizes: re.Match[str]) -> str:
    """As in 1x224x224x3."""
    return sizes[0] if sizes[0].isidentifier() else sizes[0].replace("x", ",")


@dataclass
class Prediction:
    predict: Annotated[bool, typer.Option("--predict", help="Predict, and ignore the file's marks.")] = False
    target: Annotated[Target | None, typer.Option(help="Where nodes with no device go.")] = None
    stage: Annotated[Stage, typer.Option(help="mark stops where a mark_for_compilation dump is taken.")] = Stage.final
    min_size: Annotated[int, typer.Option(min=0, metavar="N", help="The fewest ops that make a cluster.")] = 4

    def options(self) -> ClusterOptions:
        source, target = "predicted" if self.predict else None, self.target and self.target.value
        return ClusterOptions(source=source, target=target, stage=self.stage.value, min_size=self.min_size)


@dataclass
class Clusters(Prediction):
    """`shapes` has a --recorded of its own, and so takes only the options of a Prediction."""

    recorded: Annotated[bool, typer.Option("--recorded", help="Read the file's cluster marks.")] = False

    def options(self) -> ClusterOptions:
        if self.recorded and self.predict:
            raise GraphstatError("--recorded and --predict contradict each other.")
        return replace(super().options(), source="recorded") if self.recorded else super().options()


def read_op_list(path: str | None) -> set[str] | None:
    """Op names, separated by lines, spaces or commas, quoted or not. A # starts a comment."""
    if path is None:
        return None
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise GraphstatError(f"{path}: {error.strerror}. An op list is a file of op names.") from None
    except UnicodeDecodeError:
        raise GraphstatError(f"{path}: the text is not UTF-8; save it as UTF-8") from None
    return set(re.findall(r"""[^\s,;"'\[\]]+""", re.sub("#.*", "", text)))
