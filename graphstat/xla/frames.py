"""The loop that each node runs in, in a graph of Enter and Exit nodes."""

from dataclasses import dataclass

from graphstat.errors import shorten
from graphstat.model.attrs import text
from graphstat.registry.families import ENTERS, EXITS
from graphstat.xla.work import WorkNode, unpredictable


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    name: str
    parent: "Frame | None"

    @property
    def outermost(self) -> "Frame":
        frame = self
        while frame.parent:
            frame = frame.parent
        return frame


def find_frames(nodes: list[WorkNode]) -> dict[WorkNode, Frame]:
    """Nodes outside any loop are left out. A loop's Enter and Exit nodes are inside it."""
    frames: dict[WorkNode, Frame] = {}
    known: dict[tuple[str, Frame | None], Frame] = {}
    for node in nodes:
        if not frames and node.op not in ENTERS:
            continue
        around = {
            frames[source].parent if source.op in EXITS and source in frames else frames.get(source)
            for source in node.forward_sources
        }
        if len(around) > 1:
            raise unpredictable(f"{shorten(node.name)} has inputs from different loop frames")
        frame = around.pop() if around else None
        if node.op in ENTERS:
            name = text(node.node.attrs.get("frame_name"))
            if not name:
                raise unpredictable(f"{shorten(node.name)} has no frame_name")
            frame = known.setdefault((name, frame), Frame(name, frame))
        if frame:
            frames[node] = frame
    return frames
