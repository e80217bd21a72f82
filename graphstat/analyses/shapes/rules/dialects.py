"""TFLite's ops state their results' types. These rules only carry an input's batch size through them."""

from graphstat.analyses.shapes.rule import Context, table
from graphstat.analyses.shapes.rules.hlo import concatenation
from graphstat.analyses.shapes.sizes import Sizes, count, divided, size_at, spliced, unknown


def _same_batch(ctx: Context) -> Sizes:
    shape = ctx.shape(0)
    return shape and (shape[0], *(unknown(len(shape) - 1) or ()))


def _fully_connected(ctx: Context) -> Sizes:
    units, inner = size_at(ctx.shape(1), 0), size_at(ctx.shape(1), -1)
    return (
        spliced(ctx.shape(0), -1, units) if ctx.flag("keep_num_dims") else (divided(count(ctx.shape(0)), inner), units)
    )


def _gather(ctx: Context) -> Sizes:
    indices = ctx.shape(1)
    if indices is None or ctx.attr("batch_dims", int, 0):
        return None
    return spliced(ctx.shape(0), ctx.attr("axis", int), *indices)


RULES = table(
    ("tfl.conv_2d tfl.conv_3d tfl.depthwise_conv_2d tfl.max_pool_2d tfl.average_pool_2d", _same_batch),
    ("tfl.space_to_depth tfl.depth_to_space tfl.l2_normalization tfl.local_response_normalization", _same_batch),
    ("tfl.transpose_conv", "[4] -> $0"),
    ("tfl.fully_connected", _fully_connected),
    ("tfl.concatenation", concatenation),
    ("tfl.gather", _gather),
    ("tfl.embedding_lookup", "[n] [?,*x] -> [n,*x]"),
)
