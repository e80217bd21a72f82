"""Each sharding against its tensor."""

from collections.abc import Iterator

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.commands.findings import Finding, finding
from graphstat.errors import shorten
from graphstat.formats.shardings.attrs import input_sharding, is_sharded, output_sharding
from graphstat.ir.shape import format_dims
from graphstat.ir.sizes import to_dims


def shardings(body: BodyShapes) -> Iterator[Finding]:
    flow = body.flow
    for number, node in enumerate(flow.nodes):
        if not is_sharded(node):
            continue
        stated = [(input_sharding(node, slot), output) for slot, output in enumerate(flow.inputs[number])]
        stated += [(output_sharding(node, port), (number, port)) for port in range(len(flow.output_dtypes(number)))]
        for sharding, output in stated:
            if sharding is None or output is None:
                continue
            fact, is_handle = body.fact(output), flow.output_dtype(output).name == "resource"
            shape = None if is_handle and fact.contents is None else to_dims(fact.value_shape)
            tensor = f"{shorten(flow.tensor_name(output))} is {format_dims(shape)}"
            if not sharding.is_understood:
                message = f"{shorten(sharding.text)} has an unknown form, or names a mesh or an axis that is missing."
                yield finding("malformed-attr", flow, number, message)
            elif not sharding.fits(shape):
                message = f"{tensor}, and {shorten(sharding.text)} is for a rank of {len(sharding.tiles or ())}."
                yield finding("sharding-rank", flow, number, message)
            elif sharding.uneven_axes(shape):
                shard = format_dims(sharding.shard_shape(shape))
                message = f"{tensor}, which {shorten(sharding.text)} cuts unevenly. Shards are padded to {shard}."
                yield finding("uneven-sharding", flow, number, message)
