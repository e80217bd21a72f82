"""Compares what callers see: the inputs and outputs of the signatures, or of a graph that has none."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from graphstat.commands.diff.bodies import Change, with_new_name
from graphstat.graph.scopes import without_counters
from graphstat.ir.graph import Signature, SignatureTensor
from graphstat.ir.shape import format_dims
from graphstat.program import Program

_NewNames = Mapping[str, str] | None
"""For each node of the old main graph. None where nodes are paired by name."""


def signature_changes(old: Sequence[Signature], new: Sequence[Signature], names: _NewNames) -> Iterator[Change]:
    """A format that has no signatures hasn't lost any."""
    olds, news = ({own.key: own.inputs + own.outputs for own in side} for side in (old, new))
    for key in sorted(olds.keys() | news.keys()) if old and new else ():
        before, after = olds.get(key), news.get(key)
        stable = _stable_keys({own.key for own in before or ()}, {own.key for own in after or ()})
        described = _described(before, names, stable), _described(after, None if names is None else {}, stable)
        if described[0] != described[1]:
            yield Change(None, None, f"signature:{key}", *described)


def _described(
    tensors: Sequence[SignatureTensor] | None, names: _NewNames, keys: Collection[str]
) -> tuple[str, ...] | None:
    if tensors is None:
        return None
    lines = [
        (f"{own.key} = " if names is None or own.key in keys else "")
        + f"{with_new_name(own.name, names or {})} {own.dtype} {format_dims(own.shape)}"
        for own in tensors
    ]
    return tuple(lines if names is None else sorted(lines))


def swapped_endpoints(old: Program, new: Program, names: Mapping[str, str]) -> Iterator[Change]:
    """Without a signature, callers go by the names of nodes. So an input or an output may not take another's name."""
    before, after = old.flows[None], new.flows[None]
    renamed = [(one, other) for one, other in names.items() if one != other]
    moved = {one: other for one, other in renamed if one in after.index and other in before.index}
    if not moved or (old.graph.signatures and new.graph.signatures):
        return
    stable = _stable_keys(_endpoint_names(old), _endpoint_names(new))
    yield from (Change(other, None, "name", one, other) for one, other in moved.items() if {one, other} <= stable)


def _endpoint_names(program: Program) -> set[str]:
    main = program.flows[None]
    _, inputs, outputs, _ = program.endpoints(main)
    return {main.nodes[endpoint.node].name for endpoint in inputs + outputs}


def _stable_keys(old: set[str], new: set[str]) -> set[str]:
    """Those that both have, unless a rebuild has shifted their numbers, as from input_1 to input_2."""
    shifted = set(map(without_counters, old ^ new))
    return {key for key in old & new if without_counters(key) not in shifted}
