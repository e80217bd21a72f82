"""The modules in a folder that --xla_dump_to has filled, as the names of its files tell them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

# A timestamp may come first.
_MODULE = re.compile(r"(?:[\w-]+\.)?module_\d+(?=\.)")
# XLA leaves out the module's name if the file's would be too long.
_STAGE = re.compile(
    r"(?:\.(?P<name>.+?))??\.(?:"
    r"(?P<step>\d{4,})\.(?P<pipeline>[^.]+)\.(?P<after>after_[^.]+)(?:\.before_[^.]+)?"
    r"|(?P<whole>(?:(?:sm_\d+\.)?\w*[cgt]pu_)?(?:before|after)_\w+)"
    r")\.(?:txt|hlo|(?P<proto>hlo\.pb))(?:\.gz)?"
)
# TensorFlow appends a function's attrs to its name, and XLA may append a counter.
_AFTER_THE_FUNCTION = re.compile(r"(?:__Xla.*|(?:__)?\.\d+)$")
# Each trace of a tf.function has another number.
_TRACE = re.compile(r"a_inference_(.+)_\d+")
_CLUSTER = re.compile(r"cluster_[\d_]+")


class Stage(NamedTuple):
    file: str
    title: str
    """Such as `before_optimizations`, or for a pass `after_algsimp`."""
    step: int | None
    """Of a pass."""
    is_proto: bool

    @property
    def is_compiled(self) -> bool:
        return self.title.endswith("after_optimizations")

    @property
    def order(self) -> tuple[bool, bool, bool, int, str]:
        return self.title != "before_optimizations", self.is_compiled, self.step is None, self.step or 0, self.title


class DumpedModule(NamedTuple):
    prefix: str
    """With which the names of all its files start, as in `module_0006`."""
    own_name: str
    stages: tuple[Stage, ...]
    """In the order in which XLA went through them."""

    @property
    def name(self) -> str:
        return f"{self.prefix}.{self.own_name}".rstrip(".")

    @property
    def file(self) -> str:
        """That of its last stage."""
        return self.stages[-1].file

    @property
    def folder(self) -> str:
        return os.path.dirname(self.file)

    @property
    def function(self) -> str:
        """The same for each time that a function or a cluster was compiled."""
        traced = _TRACE.fullmatch(self.own_name)
        return traced[1] if traced else self.own_name or self.prefix

    @property
    def is_cluster(self) -> bool:
        """One of auto-clustering, or a function with jit_compile=True."""
        return bool(_CLUSTER.fullmatch(self.own_name) or _TRACE.fullmatch(self.own_name))


def module_prefix(name: str) -> str | None:
    """Of any file or folder that XLA wrote for a module."""
    found = _MODULE.match(name)
    return found[0] if found else None


def modules_in(folder: str) -> list[DumpedModule]:
    """Empty if it is no folder."""
    try:
        return modules_among(os.path.join(folder, name) for name in os.listdir(folder))
    except (OSError, ValueError):
        return []


def modules_among(files: Iterable[str]) -> list[DumpedModule]:
    """By folder, and then in the order in which they were compiled."""
    found: dict[tuple[str, str], dict[str, list[Stage]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        folder, name = os.path.split(file)
        if (prefix := module_prefix(name)) and (parts := _STAGE.fullmatch(name, len(prefix))):
            found[folder, prefix][_AFTER_THE_FUNCTION.sub("", parts["name"] or "")].append(_stage(file, parts))
    modules = []
    for folder, prefix in sorted(found, key=lambda key: (key[0], len(key[1]), key[1])):
        by_name = found[folder, prefix]  # several, if several runs have used the folder
        nameless = by_name.pop("", [])
        for name in sorted(by_name) or [""]:
            modules.append(DumpedModule(prefix, name, _in_order([*by_name[name], *nameless])))
    return modules


def _stage(file: str, parts: re.Match[str]) -> Stage:
    is_start = parts["after"] == "after_pipeline-start"
    title = f"before_{parts['pipeline']}" if is_start else parts["after"] or parts["whole"]
    return Stage(file, title, int(parts["step"]) if parts["step"] else None, bool(parts["proto"]))


def _in_order(stages: Iterable[Stage]) -> tuple[Stage, ...]:
    """Each once: its text, else its proto."""
    chosen: dict[object, Stage] = {}
    for stage in sorted(stages, key=lambda own: (own.order, own.is_proto, own.file)):
        chosen.setdefault(stage.order, stage)
    return tuple(chosen.values())


def compiled_file(file: str) -> str | None:
    """The one beside it that has the same module as compiled."""
    folder, name = os.path.split(file)
    if not (alone := modules_among([name])):
        return None
    namesakes = (own for own in modules_in(folder or os.curdir) if own.prefix == alone[0].prefix)
    same = (own for own in namesakes if alone[0].own_name in (own.own_name, ""))
    return next((os.path.join(folder, os.path.basename(own.file)) for own in same if own.stages[-1].is_compiled), None)
