"""Signs that the first axis of an input is no batch."""

import re
from collections.abc import Iterator

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.analyses.shapes.infer import Inference
from graphstat.analyses.shapes.names import Dimension
from graphstat.ir.graph import Function
from graphstat.ir.polynomial import BATCH, Polynomial, names_in, terms_of
from graphstat.ir.requirements import Requirement
from graphstat.ir.sizes import Size
from graphstat.ops.families import INPUTS, WHILES
from graphstat.ops.rows import find_row

_IMAGE_NAME = re.compile(r"image|img|pixel|photo", re.IGNORECASE)
# For each op, the input that has the items of all rows. Its output has the rows.
_ITEMS = {"RaggedTensorToTensor": 1, **{f"UnsortedSegment{own}": 0 for own in ("Sum", "Prod", "Min", "Max")}}
_GATHERS = {"Gather", "GatherV2"}


def constrains_batch(inference: Inference) -> bool:
    return any(own.names == {BATCH} for own in _equations(inference))


def _equations(inference: Inference) -> Iterator[Requirement]:
    return (own for body in inference.runs for each in body.requirements.values() for own in each if not own.is_bound)


def of_single_examples(inference: Inference, root: Function | None) -> set[str]:
    """The height of one image, and the length of one sound."""
    body, names = inference.body_of(root), set()
    for number in body.flow.numbers_of(INPUTS):
        first = inference.given.first_axes.get((body.flow.name, number))
        if first and (_is_image(inference, body, number, first) or _is_sound(inference, body, number)):
            names.add(first.name)
    return names


def _is_image(inference: Inference, body: BodyShapes, number: int, first: Dimension) -> bool:
    """An input [?,?,3] may be an image, or a batch of sequences. What the graph does with it decides."""
    shape = body.fact((number, 0)).shape or ()
    if len(shape) != 3 or not isinstance(shape[1], Polynomial) or shape[2] not in (1, 3, 4):
        return False
    is_batched_later = not {(1, *shape), (1, shape[2], *shape[:2])}.isdisjoint(_shapes(inference))
    looks_like_one = bool(_IMAGE_NAME.search(first.label)) or body.flow.output_dtype((number, 0)).name == "uint8"
    kinds = {kind for run in inference.runs for kind in run.flow.kinds}
    has_layers = any(find_row(kind).multiply_adds or kind in WHILES for kind in kinds)
    return is_batched_later or (looks_like_one and shape[2] != 1) or (shape[2] == 3 and not has_layers)


def _is_sound(inference: Inference, body: BodyShapes, number: int) -> bool:
    """A vector of floats along which a window strides. A batch is only ever divided evenly."""
    shape, dtype = body.fact((number, 0)).shape or (), body.flow.output_dtype((number, 0)).name or ""
    if not shape or shape[1:] not in ((), (1,)) or "float" not in dtype:
        return False
    if any(own.size == shape[0] for own in _equations(inference)):
        return False
    sizes = {size for own in _shapes(inference) for size in own if isinstance(size, Polynomial)}
    factors = {factor for size in sizes for monomial in terms_of(size) for factor in monomial}
    return any(factor.function == "//" and BATCH in names_in(factor.arguments[0]) for factor in factors)


def unlike_sizes(inference: Inference) -> list[tuple[Polynomial, Polynomial]]:
    """Pairs that count different things, as two axes of one tensor do. The first of each is the likelier batch."""
    pairs = [pair for body in inference.runs for pair in _rows_and_items(body)]
    pairs += [(shape[0], size) for shape in _shapes(inference) for size in shape[1:]]
    formulas = [(one, other) for one, other in pairs if isinstance(one, Polynomial) and isinstance(other, Polynomial)]
    return list(dict.fromkeys(formulas))


def _rows_and_items(body: BodyShapes) -> Iterator[tuple[Size, Size]]:
    """Of the ops that make their rows from any of an input's."""
    for number in body.flow.numbers_of(_GATHERS | _ITEMS.keys()):
        slot = _ITEMS.get(body.flow.nodes[number].kind, 0)
        rows, items = body.fact((number, 0)).shape, next((fact.shape for fact in body.inputs(number)[slot:]), None)
        axis = next((fact.values for fact in body.inputs(number)[2:]), (0,))
        if rows and items and (axis == (0,) or body.flow.nodes[number].kind in _ITEMS):
            yield rows[0], items[0]


def _shapes(inference: Inference) -> dict[tuple[Size, ...], None]:
    return dict.fromkeys(fact.shape for run in inference.runs for facts in run.facts for fact in facts if fact.shape)
