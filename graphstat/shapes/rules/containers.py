"""TensorLists, TensorArrays, queues and optionals. A dataset is a scalar, and an iterator records what it gives."""

from graphstat.shapes.facts import Fact, Held, Items
from graphstat.shapes.patterns import table
from graphstat.shapes.site import Result, Site
from graphstat.shapes.sizes import Size, Sizes, after, joined, merge, plus, ranked, size_at, spliced


def _items(site: Site, slot: int = 0) -> Items:
    contents = site.inputs[slot].contents
    return contents if isinstance(contents, Items) else Items(site.held(slot))


def _holding(items: Items) -> Fact:
    return Fact((), contents=items)


def _declared(site: Site) -> Sizes:
    slots = site.named("element_shape")
    return site.as_shape(slots[0]) if slots else None


def _item(site: Site) -> Sizes:
    items = _items(site)
    return merge(items.declared, items.written, _declared(site))


def _new_list(site: Site, length: Size) -> Items:
    return Items(_declared(site), length, is_blank=True)


def _from_tensor(site: Site, length: Size) -> Fact:
    return _holding(_new_list(site, length).with_item(after(site.shape(0), 1)))


def _set_item(site: Site) -> Fact:
    items = _items(site).with_item(site.shape(2))
    return _holding(items._replace(length=None) if site.flag("resize_if_index_out_of_bounds") else items)


def _resized(items: Items, change: int) -> Fact:
    length = plus(items.length, change)
    return _holding(items._replace(length=None if length == -1 else length))


def _stack(site: Site) -> Sizes:
    stated = site.attr("num_elements", int)
    return joined((_items(site).length if stated < 0 else stated,), _item(site))


def _element_shape(site: Site) -> Sizes:
    declared = _items(site).declared
    return None if declared is None else (len(declared),)


def _concat_list(site: Site) -> list[Sizes]:
    items = _items(site)
    stated = _declared(site) if site.named("element_shape") else site.attr_shape("element_shape")
    return [merge(*(spliced(shape, 0, None) for shape in (items.declared, items.written, stated))), (items.length,)]


def _new_array(site: Site) -> list[Result]:
    """The handle carries what was declared, and the flow what was written."""
    length = None if site.flag("dynamic_size") else site.as_size(0)
    return [Fact((2,), contents=Items(site.attr_shape("element_shape"), length)), _holding(Items(is_blank=True))]


def _array_item(site: Site) -> Sizes:
    return merge(_items(site).declared, _items(site, -1).written, site.attr_shape("element_shape"))


def _write_array(site: Site, shape: Sizes) -> Fact:
    return _holding(_items(site, -1).with_item(shape))


def _queue(site: Site) -> Fact:
    shapes = site.attr_shapes("shapes")
    shapes = [(), *shapes] if shapes and "Priority" in site.node.op else shapes
    return Fact(() if site.node.op.endswith("V2") else (2,), contents=Held(tuple(shapes)))


def _dequeue(site: Site) -> list[Sizes]:
    batch = (site.as_size(1),) if "Many" in site.node.op else (None,) if "UpTo" in site.node.op else ()
    return [joined(batch, site.held(0, part)) for part in range(site.outputs)]


RULES = table(
    ("EmptyTensorList", lambda site: _holding(_new_list(site, 0))),
    ("TensorListReserve", lambda site: _holding(_new_list(site, site.as_size(1)))),
    ("TensorListFromTensor", lambda site: _from_tensor(site, size_at(site.shape(0), 0))),
    ("TensorListScatter TensorListScatterV2", lambda site: _from_tensor(site, None)),
    (
        "TensorListScatterIntoExistingList",
        lambda site: _holding(_items(site).with_item(after(site.shape(1), 1))._replace(length=None)),
    ),
    ("TensorListSplit", lambda site: _holding(_new_list(site, None).with_item(spliced(site.shape(0), 0, None)))),
    ("TensorListSetItem", _set_item),
    ("TensorListPushBack", lambda site: _resized(_items(site).with_item(site.shape(1)), 1)),
    ("TensorListPopBack", lambda site: [_resized(_items(site), -1), _item(site)]),
    ("TensorListResize", lambda site: _holding(_items(site)._replace(length=site.as_size(1)))),
    ("TensorListGetItem", _item),
    ("TensorListGather", lambda site: joined(ranked(site.shape(1), 1), _item(site))),
    ("TensorListStack", _stack),
    ("TensorListConcat TensorListConcatV2", _concat_list),
    ("TensorListElementShape", _element_shape),
    ("TensorArrayV3", _new_array),
    (
        "TensorArrayGradV3",
        lambda site: [Fact((2,), contents=site.inputs[0].contents), site.inputs[1]._replace(shape=())],
    ),
    ("TensorArrayWriteV3", lambda site: _write_array(site, site.shape(2))),
    ("TensorArrayScatterV3", lambda site: _write_array(site, after(site.shape(2), 1))),
    ("TensorArrayReadV3", _array_item),
    ("TensorArrayGatherV3", lambda site: joined(ranked(site.shape(1), 1), _array_item(site))),
    ("TensorArrayConcatV3", lambda site: [spliced(_array_item(site), 0, None), (None,)]),
    (" ".join(f"{kind}Queue {kind}QueueV2" for kind in ("FIFO", "PaddingFIFO", "RandomShuffle", "Priority")), _queue),
    ("QueueDequeue QueueDequeueV2 QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2", _dequeue),
    ("OptionalFromValue", lambda site: Fact((), contents=Held(tuple(fact.shape for fact in site.inputs)))),
    ("OptionalGetValue", lambda site: [site.held(0, part) for part in range(site.outputs)]),
    ("ReduceDataset", lambda site: site.attr_shapes("output_shapes")),
)
