"""From the `op_name` in an instruction's metadata to the user's own layers."""

import re

from graphstat.ir.graph import IN_CALLER

_TRANSFORMS = re.compile(r"\b(?:jvp|transpose|vmap|shmap|remat|checkpoint)\(")
_JIT = re.compile(r"(?:p?jit|pmap|xla_computation)\(.*")
_WRAPPER = re.compile(r"(?:Stateful)?PartitionedCall(?:_\d+)?|jit\(main\)")


def scope_of(op_name: str, *, is_from_jax: bool) -> str:
    """JAX names an op after the transformations around it, so a layer's gradient is put back with that layer.

    In a function that JAX calls from several places, a name starts at that function.
    """
    first = re.split(r"[;:\[]", op_name, maxsplit=1)[0]
    parts = first.split("/")[:-1]
    is_whole = not is_from_jax or bool(parts and _JIT.fullmatch(parts[0]))
    own = (part for part in parts[is_from_jax and is_whole :] if not _WRAPPER.fullmatch(part))
    scope = "/".join(filter(None, map(_unwrapped, own)))
    return scope if is_whole else IN_CALLER + scope


def _unwrapped(part: str) -> str:
    inner = _TRANSFORMS.sub("", part).lstrip("(")
    return inner[: len(inner) - max(inner.count(")") - inner.count("("), 0)]
