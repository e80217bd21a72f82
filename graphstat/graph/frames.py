"""The loop that each node runs in, in a graph of Enter and Exit nodes."""

from dataclasses import dataclass

from graphstat.errors import GraphstatError, shorten
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import text
from graphstat.ops.families import ENTERS, EXITS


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


def find_frames(flow: Dataflow) -> dict[int, Frame]:
    """Nodes outside any loop are left out. A loop's Enter and Exit nodes are inside it.

    Raises GraphstatError with what is wrong, if the loops are malformed.
    """
    frames: dict[int, Frame] = {}
    known: dict[tuple[str, Frame | None], Frame] = {}

    def frame_after(source: int) -> Frame | None:
        frame = frames.get(source)
        return frame.parent if frame and flow.nodes[source].kind in EXITS else frame

    for number in flow.order if flow.kinds & ENTERS else ():
        node = flow.nodes[number]
        around = set(map(frame_after, flow.forward_predecessors[number]))
        if len(around) > 1:
            raise GraphstatError(f"{shorten(node.name)} has inputs from different loop frames")
        frame = around.pop() if around else None
        if node.kind in ENTERS:
            name = text(node.attrs.get("frame_name"))
            if not name:
                raise GraphstatError(f"{shorten(node.name)} has no frame_name")
            frame = known.setdefault((name, frame), Frame(name, frame))
        if frame:
            frames[number] = frame
    return frames
