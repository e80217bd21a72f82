"""Cost is that of all devices together, so a part that is written for one shard counts once for each."""

from graphstat.formats.shardings.attrs import output_sharding
from graphstat.graph.dataflow import Dataflow
from graphstat.ir.attrs import one
from graphstat.ops.ops import attr


def shard_repeats(flow: Dataflow) -> dict[int, int]:
    """How often each node runs that is between the custom calls with which GSPMD or Shardy marks such a part."""
    borders = set(flow.numbers_of({"ShardBoundary"}))
    if not borders:
        return {}
    calls = flow.numbers_of({"ShardBoundary", "Identity", "HloCustomCall"})
    shardings = {n: own for n in calls if flow.nodes[n].result_types and (own := output_sharding(flow.nodes[n], 0))}
    devices = max((own.devices for own in shardings.values()), default=1)
    manual = {number: own.manual_devices or devices for number, own in shardings.items()}
    repeats: dict[int, int] = {}
    for number in flow.order:
        sources = [source for source, _ in flow.data_inputs(number)]
        repeats[number] = max((repeats.get(source, 1) for source in sources), default=1)
        if number in borders and sources:  # whose input's sharding says how far the tensor was divided before
            node = flow.nodes[number]
            entered = one(attr(node, "devices_entered"), int) or manual.get(number, 1)
            left = one(attr(node, "devices_left"), int) or manual.get(sources[0], 1)
            repeats[number] = max(repeats[number] * entered // left, 1)
    for number in reversed(flow.order):  # and the nodes that only those read, such as a device's own random numbers
        readers = [1 if reader in borders else repeats[reader] for reader, _ in flow.consumers[number]]
        repeats[number] = max(repeats[number], min(readers, default=1))
    return repeats
