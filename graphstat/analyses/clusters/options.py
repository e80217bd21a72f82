"""How to find clusters."""

from dataclasses import dataclass

from graphstat.errors import require_choice


@dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    source: str | None = None
    """`recorded` or `predicted`. By default, a file with marks is read and any other is predicted."""
    target: str | None = None
    """`gpu` or `cpu`. By default, `cpu` if every node is on one."""
    stage: str = "final"
    """`mark` or `final`."""
    min_size: int = 4

    def __post_init__(self) -> None:
        require_choice("source", self.source, ("recorded", "predicted"))
        require_choice("target", self.target, ("gpu", "cpu"))
        require_choice("stage", self.stage, ("mark", "final"))


DEFAULT_CLUSTERING = ClusterOptions()
