"""TensorLists, TensorArrays, stacks, queues and optionals."""

from graphstat.ir.sizes import Size, Sizes, after, concat, merge, plus, ranked, size_at, spliced
from graphstat.ops.aliasing import ALIAS, HELD_ELSEWHERE, Aliasing, alias_of, stores
from graphstat.ops.facts import Fact, HandleData, ListData
from graphstat.ops.families import DEQUEUES
from graphstat.ops.formula import free
from graphstat.ops.row import Row
from graphstat.ops.rule import Context, Result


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


def _from_tensor(ctx: Context) -> Fact:
    return _list_handle(_new_list(ctx, size_at(ctx.shape(0), 0)).with_item(after(ctx.shape(0), 1)))


def _scatter(ctx: Context) -> Fact:
    return _list_handle(_new_list(ctx, None).with_item(after(ctx.shape(0), 1)))


def _scatter_into(ctx: Context) -> Fact:
    return _list_handle(_items(ctx).with_item(after(ctx.shape(1), 1))._replace(length=None))


def _split(ctx: Context) -> Fact:
    return _list_handle(_new_list(ctx, None).with_item(spliced(ctx.shape(0), 0, None)))


def _set_item(ctx: Context) -> Fact:
    items = _items(ctx).with_item(ctx.shape(2))
    return _list_handle(items._replace(length=None) if ctx.flag("resize_if_index_out_of_bounds") else items)


def _resized(items: ListData, change: int) -> Fact:
    length = plus(items.length, change)
    return _list_handle(items._replace(length=None if length == -1 else length))


def _resize(ctx: Context) -> Fact:
    return _list_handle(_items(ctx)._replace(length=ctx.as_size(1), values=None))


def _push_back(ctx: Context) -> Fact:
    """A loop stores its open shapes for its gradient. An export with the sizes that the user gave has constants."""
    item = ctx.inputs[1]
    return _resized(_items(ctx).with_item(item.shape, item.values if item.input_change else None), 1)


def _pop_back(ctx: Context) -> list[Fact]:
    return [_resized(_items(ctx), -1), Fact(_item(ctx), _items(ctx).values)]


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


def _gradient_array(ctx: Context) -> list[Fact]:
    return [Fact((2,), contents=ctx.inputs[0].contents), ctx.inputs[1]._replace(shape=())]


def _write_array(ctx: Context) -> Fact:
    item = after(ctx.shape(2), 1) if "Scatter" in ctx.node.kind else ctx.shape(2)
    return _list_handle(_items(ctx, -1).with_item(item))


def _queue(ctx: Context) -> Fact:
    shapes = ctx.attr_shapes("shapes")
    shapes = [(), *shapes] if shapes and "Priority" in ctx.node.kind else shapes
    return Fact(() if ctx.node.kind.endswith("V2") else (2,), contents=HandleData(tuple(shapes)))


def _dequeue(ctx: Context) -> list[Sizes]:
    batch = (ctx.as_size(1),) if "Many" in ctx.node.kind else (None,) if "UpTo" in ctx.node.kind else ()
    return [concat(batch, ctx.handle_shape(0, part)) for part in range(ctx.outputs)]


ROWS = [
    Row("EmptyTensorList", lambda ctx: _list_handle(_new_list(ctx, 0)), free),
    Row("TensorListReserve", lambda ctx: _list_handle(_new_list(ctx, ctx.as_size(1))), free),
    Row("TensorListFromTensor", _from_tensor, free, Aliasing(unstacked_input=0)),
    Row("TensorListScatter TensorListScatterV2", _scatter, free),
    Row("TensorListScatterIntoExistingList", _scatter_into, free),
    Row("TensorListSplit", _split, free),
    Row("TensorListSetItem", _set_item, free, stores(2, into=0)),
    Row("TensorListPushBack", _push_back, free, stores(1, into=0)),
    Row("TensorListPopBack", _pop_back, free, ALIAS),
    Row("TensorListResize", _resize, free),
    Row("TensorListGetItem", _item, free, ALIAS),
    Row("TensorListGather", lambda ctx: concat(ranked(ctx.shape(1), 1), _item(ctx)), free),
    Row("TensorListStack", _stack, free),
    Row("TensorListConcat TensorListConcatV2", _concat_list, free),
    Row("TensorListElementShape", _element_shape, free),
    Row("TensorArrayV3", _new_array, free),
    Row("TensorArrayGradV3", _gradient_array, free),
    Row("TensorArrayWriteV3", _write_array, free, stores(2, into=3)),
    Row("TensorArrayScatterV3", _write_array, free, Aliasing(unstacked_input=2)),
    Row("TensorArrayReadV3", _array_item, free, alias_of(2)),
    Row("TensorArrayGatherV3", lambda ctx: concat(ranked(ctx.shape(1), 1), _array_item(ctx)), free),
    Row("TensorArrayConcatV3", lambda ctx: [spliced(_array_item(ctx), 0, None), (None,)], free),
    Row("FIFOQueue FIFOQueueV2 PaddingFIFOQueue PaddingFIFOQueueV2", _queue, free),
    Row("RandomShuffleQueue RandomShuffleQueueV2 PriorityQueue PriorityQueueV2", _queue, free),
    Row(DEQUEUES, _dequeue, free, HELD_ELSEWHERE),
    Row("OptionalFromValue", lambda ctx: Fact((), contents=HandleData(tuple(fact.shape for fact in ctx.inputs))), free),
    Row("OptionalGetValue", lambda ctx: [ctx.handle_shape(0, part) for part in range(ctx.outputs)], free),
    Row("ReduceDataset", lambda ctx: ctx.attr_shapes("output_shapes")),
    Row("StackPush", "_ x -> x", free),
    Row("StackPushV2", "_ x -> x", free, stores(1, into=0)),
    Row("StackPopV2", None, free, HELD_ELSEWHERE),
]
