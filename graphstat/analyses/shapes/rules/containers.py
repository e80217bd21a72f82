"""TensorLists, TensorArrays, queues and optionals. A dataset is a scalar, and an iterator records what it gives."""

from graphstat.analyses.shapes.facts import Fact, HandleData, ListData
from graphstat.analyses.shapes.rule import Context, Result, table
from graphstat.analyses.shapes.sizes import Size, Sizes, after, concat, merge, plus, ranked, size_at, spliced


def _items(ctx: Context, slot: int = 0) -> ListData:
    contents = ctx.inputs[slot].contents
    return contents if isinstance(contents, ListData) else ListData(ctx.handle_shape(slot))


def _list_handle(items: ListData) -> Fact:
    return Fact((), contents=items)


def _declared(ctx: Context) -> Sizes:
    slots = ctx.named("element_shape")
    return ctx.as_shape(slots[0]) if slots else None


def _item(ctx: Context) -> Sizes:
    items = _items(ctx)
    return merge(items.declared, items.written, _declared(ctx))


def _new_list(ctx: Context, length: Size) -> ListData:
    return ListData(_declared(ctx), length, is_blank=True)


def _from_tensor(ctx: Context, length: Size) -> Fact:
    return _list_handle(_new_list(ctx, length).with_item(after(ctx.shape(0), 1)))


def _set_item(ctx: Context) -> Fact:
    items = _items(ctx).with_item(ctx.shape(2))
    return _list_handle(items._replace(length=None) if ctx.flag("resize_if_index_out_of_bounds") else items)


def _resized(items: ListData, change: int) -> Fact:
    length = plus(items.length, change)
    return _list_handle(items._replace(length=None if length == -1 else length))


def _stack(ctx: Context) -> Sizes:
    stated = ctx.attr("num_elements", int)
    return concat((_items(ctx).length if stated < 0 else stated,), _item(ctx))


def _element_shape(ctx: Context) -> Sizes:
    declared = _items(ctx).declared
    return None if declared is None else (len(declared),)


def _concat_list(ctx: Context) -> list[Sizes]:
    items = _items(ctx)
    stated = _declared(ctx) if ctx.named("element_shape") else ctx.attr_shape("element_shape")
    return [merge(*(spliced(shape, 0, None) for shape in (items.declared, items.written, stated))), (items.length,)]


def _new_array(ctx: Context) -> list[Result]:
    """The handle carries what was declared, and the flow what was written."""
    length = None if ctx.flag("dynamic_size") else ctx.as_size(0)
    declared = ListData(ctx.attr_shape("element_shape"), length)
    return [Fact((2,), contents=declared), _list_handle(ListData(is_blank=True))]


def _array_item(ctx: Context) -> Sizes:
    return merge(_items(ctx).declared, _items(ctx, -1).written, ctx.attr_shape("element_shape"))


def _write_array(ctx: Context, shape: Sizes) -> Fact:
    return _list_handle(_items(ctx, -1).with_item(shape))


def _queue(ctx: Context) -> Fact:
    shapes = ctx.attr_shapes("shapes")
    shapes = [(), *shapes] if shapes and "Priority" in ctx.node.op else shapes
    return Fact(() if ctx.node.op.endswith("V2") else (2,), contents=HandleData(tuple(shapes)))


def _dequeue(ctx: Context) -> list[Sizes]:
    batch = (ctx.as_size(1),) if "Many" in ctx.node.op else (None,) if "UpTo" in ctx.node.op else ()
    return [concat(batch, ctx.handle_shape(0, part)) for part in range(ctx.outputs)]


RULES = table(
    ("EmptyTensorList", lambda ctx: _list_handle(_new_list(ctx, 0))),
    ("TensorListReserve", lambda ctx: _list_handle(_new_list(ctx, ctx.as_size(1)))),
    ("TensorListFromTensor", lambda ctx: _from_tensor(ctx, size_at(ctx.shape(0), 0))),
    ("TensorListScatter TensorListScatterV2", lambda ctx: _from_tensor(ctx, None)),
    (
        "TensorListScatterIntoExistingList",
        lambda ctx: _list_handle(_items(ctx).with_item(after(ctx.shape(1), 1))._replace(length=None)),
    ),
    ("TensorListSplit", lambda ctx: _list_handle(_new_list(ctx, None).with_item(spliced(ctx.shape(0), 0, None)))),
    ("TensorListSetItem", _set_item),
    ("TensorListPushBack", lambda ctx: _resized(_items(ctx).with_item(ctx.shape(1)), 1)),
    ("TensorListPopBack", lambda ctx: [_resized(_items(ctx), -1), _item(ctx)]),
    ("TensorListResize", lambda ctx: _list_handle(_items(ctx)._replace(length=ctx.as_size(1)))),
    ("TensorListGetItem", _item),
    ("TensorListGather", lambda ctx: concat(ranked(ctx.shape(1), 1), _item(ctx))),
    ("TensorListStack", _stack),
    ("TensorListConcat TensorListConcatV2", _concat_list),
    ("TensorListElementShape", _element_shape),
    ("TensorArrayV3", _new_array),
    ("TensorArrayGradV3", lambda ctx: [Fact((2,), contents=ctx.inputs[0].contents), ctx.inputs[1]._replace(shape=())]),
    ("TensorArrayWriteV3", lambda ctx: _write_array(ctx, ctx.shape(2))),
    ("TensorArrayScatterV3", lambda ctx: _write_array(ctx, after(ctx.shape(2), 1))),
    ("TensorArrayReadV3", _array_item),
    ("TensorArrayGatherV3", lambda ctx: concat(ranked(ctx.shape(1), 1), _array_item(ctx))),
    ("TensorArrayConcatV3", lambda ctx: [spliced(_array_item(ctx), 0, None), (None,)]),
    (" ".join(f"{kind}Queue {kind}QueueV2" for kind in ("FIFO", "PaddingFIFO", "RandomShuffle", "Priority")), _queue),
    ("QueueDequeue QueueDequeueV2 QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2", _dequeue),
    ("OptionalFromValue", lambda ctx: Fact((), contents=HandleData(tuple(fact.shape for fact in ctx.inputs)))),
    ("OptionalGetValue", lambda ctx: [ctx.handle_shape(0, part) for part in range(ctx.outputs)]),
    ("ReduceDataset", lambda ctx: ctx.attr_shapes("output_shapes")),
)
