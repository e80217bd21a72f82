"""Simplifies arithmetic: an op that changes nothing becomes an Identity, and a costly one a cheaper one."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from graphstat.analyses.shapes.engine import BodyShapes
from graphstat.graph.dataflow import Dataflow, Output
from graphstat.graph.edit import Editor, Redirect
from graphstat.ir.attrs import AttrValue
from graphstat.ir.dtypes import DType, Element
from graphstat.ir.graph import Node
from graphstat.ir.sizes import Sizes
from graphstat.ops.families import REDUCTIONS
from graphstat.ops.ops import attr, constant_of
from graphstat.passes.fold import tensor_of

_MAX_READ = 4096  # elements; larger constants are weights, which stay in the file
_ADDS = ("Add", "AddV2")
_POWERS: dict[object, str] = {1: "Identity", 2: "Square", 0.5: "Sqrt", -0.5: "Rsqrt"}
_FLOATS = ("float16", "bfloat16", "float32", "float64")


class Rewriting:
    """One node, as a rule sees and changes it."""

    def __init__(self, editor: Editor, shapes: BodyShapes, keep: Collection[str], number: int) -> None:
        self.editor, self.keep, self.number = editor, keep, number
        self._shapes = shapes
        self.node = editor.nodes[number]
        self.inputs = editor.inputs[number]
        self.dtype = editor.dtype((number, 0))

    def shape(self, output: Output | None) -> Sizes:
        """Unknown sizes that are equal have the same name."""
        return self._shapes.fact(output).shape if output and output[0] < len(self._shapes.facts) else None

    def source(self, output: Output | None, *ops: str) -> int | None:
        """The node that gives this output, if it has one of these ops."""
        return output[0] if output and self.editor.nodes[output[0]].op in ops else None

    def values(self, slot: int, of: int | None = None) -> list[Element] | None:
        """Of an input that is a small constant: this node's input, or another's."""
        source = self.source(self.editor.inputs[self.number if of is None else of][slot], "Const")
        tensor = None if source is None else constant_of(self.editor.nodes[source])
        return tensor.values(_MAX_READ) if tensor and tensor.size is not None and tensor.size <= _MAX_READ else None

    def is_all(self, slot: int, value: float) -> bool:
        values = self.values(slot)
        return values is not None and all(own == value for own in values)

    def keeps_shape(self, slot: int) -> bool:
        shape = self.shape(self.inputs[slot])
        return shape is not None and None not in shape and shape == self.shape((self.number, 0))

    def add(self, op: str, *inputs: Output | None, **attrs: AttrValue) -> Output:
        return self.editor.add_beside(self.number, op, op, inputs, **{"T": self.dtype, **attrs}), 0  # type: ignore[arg-type]

    def become(self, op: str, *inputs: Output | None, **attrs: AttrValue) -> None:
        """It keeps its name and its consumers."""
        recorded = {key: value for key, value in self.node.attrs.items() if key == "_output_shapes"}
        node = Node(self.node.name, op, (), self.node.device, {"T": self.dtype, **recorded, **attrs})
        self.editor.put(self.number, node, inputs, self.editor.controls[self.number])


Rule: TypeAlias = Callable[[Rewriting], object]


def simplify(shapes: BodyShapes, keep: Collection[str]) -> Dataflow:
    flow = shapes.flow
    editor = Editor(flow)
    for number in flow.order:
        wanted = flow.operations[number].ports.inputs.dtypes
        if (rule := _RULES.get(flow.nodes[number].op)) and len(wanted or ()) == len(flow.inputs[number]) > 0:
            editor.update(number)
            rule(Rewriting(editor, shapes, keep, number))
    return editor.finish()


def _identity_if(changes_nothing: Callable[[Rewriting], object]) -> Rule:
    return lambda at: at.become("Identity", at.inputs[0]) if changes_nothing(at) else None


def _transpose(at: Rewriting) -> None:
    """It may leave the axes in order, or put back those of a Transpose before it."""
    order, inner = _permutation(at.values(1)), at.source(at.inputs[0], "Transpose")
    before = None if inner is None or at.editor.controls[inner] else _permutation(at.values(1, inner))
    if order is None:
        return
    if order == sorted(order):
        at.become("Identity", at.inputs[0])
    elif inner is not None and before and [before.index(axis) for axis in sorted(before)] == order:
        at.become("Identity", at.editor.inputs[inner][0])


def _permutation(values: list[Element] | None) -> list[int] | None:
    """With negative axes counted from the end. None if the values are no permutation."""
    axes = [axis + len(values or ()) * (axis < 0) for axis in values or () if isinstance(axis, int)]
    return axes if values is not None and sorted(axes) == list(range(len(values))) else None


def _is_same_shape(at: Rewriting) -> bool:
    is_vector_to_vector = len(at.shape(at.inputs[0]) or ()) == len(at.shape((at.number, 0)) or ()) == 1
    return is_vector_to_vector or (at.values(1) is not None and at.keeps_shape(0))


def _drops_neutral(at: Rewriting, neutral: int, slots: Sequence[int]) -> bool:
    """Adding zeros, or multiplying by ones, unless that broadcasts the other side."""
    for slot in slots:
        if at.is_all(slot, neutral) and at.keeps_shape(1 - slot):
            at.become("Identity", at.inputs[1 - slot])
            return True
    return False


def _divide(at: Rewriting) -> None:
    if not _drops_neutral(at, 1, (1,)) and at.dtype.name in _FLOATS and at.source(at.inputs[1], "Const") is not None:
        at.become("Mul", at.inputs[0], at.add("Reciprocal", at.inputs[1]))


def _power(at: Rewriting) -> None:
    base = at.inputs[0]
    if at.shape(at.inputs[1]) != () and not at.keeps_shape(0):
        return
    exponents = set(at.values(1) or ())
    exponent = exponents.pop() if len(exponents) == 1 else None
    if exponent == 3:
        at.become("Mul", base, at.add("Square", base))
    elif exponent in _POWERS:
        at.become(_POWERS[exponent], base)


def _pack(at: Rewriting) -> None:
    axis, int32 = attr(at.node, "axis"), DType("int32")
    if len(at.inputs) == 1 and isinstance(axis, int) and (value := at.inputs[0]):
        waits = at.editor.control_anchor(value)  # which keeps the constant in the same loop or branch
        tensor = tensor_of("int32", (), [axis])
        constant = at.editor.add_beside(at.number, "axis", "Const", (), [waits], dtype=int32, value=tensor)
        at.become("ExpandDims", value, (constant, 0), Tdim=int32)


def _add(at: Rewriting) -> None:
    """In a tree of additions, the terms of one shape are added at once."""
    flow = at.editor.flow
    is_inner = _is_inner_addition(at, at.number) and flow.nodes[flow.consumers[at.number][0][0]].op in _ADDS
    if _drops_neutral(at, 0, (0, 1)) or is_inner or at.dtype.name == "string":
        return
    terms, pending = [], [*at.inputs]
    for term in pending:
        inner = at.source(term, *_ADDS)
        if inner is not None and _is_inner_addition(at, inner):
            pending += at.editor.inputs[inner]
        else:
            terms.append(term)
    by_shape = defaultdict(list)
    for term in terms:
        by_shape[at.shape(term)].append(term)
    whole = at.shape((at.number, 0))
    if len(terms) < 3 or len(by_shape) == len(terms) or not all(_broadcasts_to(shape, whole) for shape in by_shape):
        return
    if len(by_shape) == 1:
        at.become("AddN", *terms, N=len(terms))
        return
    first, *sums, last = (own[0] if len(own) == 1 else at.add("AddN", *own, N=len(own)) for own in by_shape.values())
    for term in sums:
        first = at.add("AddV2", first, term)
    at.become("AddV2", first, last)


def _is_inner_addition(at: Rewriting, number: int) -> bool:
    flow = at.editor.flow
    is_alone = number < len(flow.nodes) and len(flow.successors[number]) == len(flow.consumers[number]) == 1
    return is_alone and not at.editor.controls[number] and flow.nodes[number].name not in at.keep


def _broadcasts_to(shape: Sizes, whole: Sizes) -> bool:
    if shape is None or whole is None or None in shape:
        return False
    return all(size in (1, full) for size, full in zip(reversed(shape), reversed(whole), strict=False))


def _split_identities(at: Rewriting) -> None:
    """Each consumer of an IdentityN needs only the input that it reads."""
    flow, editor = at.editor.flow, at.editor
    is_waited_for = len(flow.successors[at.number]) > len(flow.consumers[at.number])
    if not (is_waited_for or at.node.name in at.keep or editor.controls[at.number]):
        editor.record(at.number, "bypassed", at.inputs[0] and at.inputs[0][0])
        editor.redirect(at.number, Redirect(at.inputs, ()))


def _look_up_directly(at: Rewriting) -> None:
    """A sparse lookup needn't gather the distinct rows first: it can read them from the whole table."""
    editor = at.editor
    gather, unique = at.source(at.inputs[0], "ResourceGather"), at.source(at.inputs[1], "Unique")
    if gather is None or unique is None:
        return
    if editor.inputs[gather][1] == (unique, 0) and at.inputs[1] == (unique, 1):
        handle, ids = editor.inputs[gather][0], editor.inputs[unique][0]
        table = editor.add_beside(gather, "read", "ReadVariableOp", [handle], editor.controls[gather], dtype=at.dtype)
        at.become(at.node.op, (table, 0), ids, *at.inputs[2:], **{**at.node.attrs, "Tidx": editor.dtype(ids)})


_RULES: dict[str, Rule] = {
    "Transpose": _transpose,
    "Tile": _identity_if(lambda at: at.is_all(1, 1)),
    "Cast": _identity_if(lambda at: attr(at.node, "SrcT") == attr(at.node, "DstT")),
    **dict.fromkeys(("Pad", "PadV2"), _identity_if(lambda at: at.is_all(1, 0))),
    "Reshape": _identity_if(_is_same_shape),
    **dict.fromkeys(REDUCTIONS - {"EuclideanNorm"}, _identity_if(lambda at: at.values(1) == [])),
    **dict.fromkeys(_ADDS, _add),
    "Sub": lambda at: _drops_neutral(at, 0, (1,)),
    "Mul": lambda at: _drops_neutral(at, 1, (0, 1)),
    **dict.fromkeys(("RealDiv", "Div"), _divide),
    "Pow": _power,
    "Pack": _pack,
    "IdentityN": _split_identities,
    **dict.fromkeys(("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"), _look_up_directly),
}
