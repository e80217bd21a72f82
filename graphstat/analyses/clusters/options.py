"""How to find clusters. Every command imports this, so what only some need is imported on use."""

from dataclasses import dataclass

from graphstat.errors import require_choice
from graphstat.formats.containers import container_of
from graphstat.graph.dataflow import Dataflow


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

    def predicts(self, flow: Dataflow) -> bool:
        from graphstat.analyses.clusters.recorded import has_marks

        if not container_of(flow.graph).holds_graph_def:
            return self.source == "predicted"
        return self.source == "predicted" or (self.source is None and not has_marks(flow.nodes))

    def target_for(self, flow: Dataflow) -> str:
        from graphstat.analyses.clusters.devices import parse_device

        kinds = {parse_device(name).kind for name in {node.device for node in flow.body}}
        return self.target or ("cpu" if kinds == {"CPU"} else "gpu")


DEFAULT_CLUSTERING = ClusterOptions()
