"""Rules written as patterns, such as `[b,h,w,c] _ -> [b,$1,c]`.

Left of the arrow are the first inputs, and right of it the outputs. The last output stands for any that follow.

    x       a whole shape           [a,2]   two sizes: a name, which must be the same everywhere, and a number
    _       any shape               [*x,n]  any number of sizes, then one
    ?       an unknown size         @k      the attr k, as a size; *@k as a shape
    $1      input 1's value, as a size; *$1 as a shape
"""

from collections.abc import Mapping
from functools import cache, partial

from graphstat.shapes.context import Context, Rule
from graphstat.shapes.sizes import Size, Sizes, at_least, concat, merge, ranked, same


def table(*rows: tuple[str, str | Rule]) -> Mapping[str, Rule]:
    """Each row has op names, separated by spaces, and their rule."""
    return {op: partial(_apply, rule) if isinstance(rule, str) else rule for ops, rule in rows for op in ops.split()}


def _apply(pattern: str, ctx: Context) -> list[Sizes]:
    inputs, outputs = _parse(pattern)
    match = _Match(ctx, inputs)
    results = [concat(*map(match.spell, terms)) for terms in outputs]
    return results + results[-1:] * (ctx.outputs - len(results))


@cache
def _parse(text: str) -> tuple[list[list[str]], ...]:
    def terms(tensor: str) -> list[str]:
        return list(filter(None, tensor[1:-1].split(","))) if tensor.startswith("[") else [f"*{tensor}"]

    return tuple([terms(tensor) for tensor in side.split()] for side in text.split("->"))


class _Match:
    def __init__(self, ctx: Context, inputs: list[list[str]]) -> None:
        self._site, self._inputs = ctx, inputs
        self._sizes: dict[str, Size] = {}
        self._runs: dict[str, Sizes] = {}
        for terms, fact in zip(inputs, ctx.inputs, strict=False):
            self._bind(terms, fact.shape)

    def _bind(self, terms: list[str], shape: Sizes) -> None:
        if shape is None or terms == ["*_"]:
            return
        start = next((position for position, term in enumerate(terms) if term[0] == "*"), None)
        if start is not None:
            at_least(shape, len(terms) - 1)
            end = start + len(shape) - len(terms) + 1
            self._runs[terms[start]] = merge(self._runs.get(terms[start]), shape[start:end])
            terms, shape = terms[:start] + terms[start + 1 :], shape[:start] + shape[end:]
        for term, size in zip(terms, ranked(shape, len(terms)), strict=True):
            if term != "?":
                self._sizes[term] = same(int(term) if term.isdigit() else self._sizes.get(term), size)

    def spell(self, term: str) -> Sizes:
        ctx = self._site
        if term.startswith("*$"):
            slot = int(term[2:])
            stated = self._inputs[slot][0] if slot < len(self._inputs) else ""
            return ctx.as_shape(slot, int(stated) if stated.isdigit() else None)
        if term[0] == "*":
            return ctx.attr_shape(term[2:]) if term[1] == "@" else self._runs.get(term)
        if term[0] in "$@":
            return (ctx.as_size(int(term[1:])) if term[0] == "$" else ctx.attr(term[1:], int),)
        return (int(term) if term.isdigit() else self._sizes.get(term),)
