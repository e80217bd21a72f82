"""The user's layer that a scope is in: what is left of it without the scopes that TensorFlow opens."""

import re
from collections import Counter
from collections.abc import Callable

from graphstat.graph import walks
from graphstat.graph.calls import Dataflows
from graphstat.graph.dataflow import Dataflow

# A gradient repeats the name of the node that it is for.
_UP_TO_A_GRADIENT = re.compile(r"(.*/)?(gradient_tape|gradients(_\d+)?)(/|$)")
_LOWERED_BODY = re.compile(r"/(body|cond|then|else)/_\d+(?=/|$)")
_CONTROL_FLOW = re.compile(r"((Stateful)?PartitionedCall|while|cond|map|scan|\w*_grad)(_\d+)?|__inference_.*")
# Functions of TensorFlow and Keras that are made of several ops.
_FUNCTIONS = re.compile(
    r"(Gelu|Tensordot|einsum|moments|batchnorm|l2_normalize|logistic_loss|bincount|boolean_mask|Repeat"
    r"|stft|frame|rfft|hann_window|(stateless_)?random_(normal|uniform)|Assert(Guard)?|assert_[a-z_]+"
    r"|\w*_Lookup|lstm_cell|gru_cell|simple_rnn_cell|(Ragged|String|Sparse|TensorArray)[A-Z]\w+"
    r"|\w*[cC]ross_?[eE]ntropy_?[wW]ith_?[lL]ogits)(_\d+)?"
)
_DEEPEST = 20


def layer_in(scope: str, outer: str = "") -> str:
    """`outer` is the layer that calls the scope's function, whose names may start with it or not."""
    gradient = _UP_TO_A_GRADIENT.match(scope)
    forward = _LOWERED_BODY.sub("", scope[gradient.end() :] if gradient else scope)
    own = [part for part in forward.split("/") if part and not _CONTROL_FLOW.fullmatch(part)]
    own = _without_repeat(own) if gradient or "while" in scope else own
    has_outer = f"/{outer}/" in f"/{'/'.join(own)}/"
    parts = own if has_outer or not outer else [*outer.split("/"), *own]
    # Outside any layer, the function that the user called is the best there is.
    while len(parts) > 1 and _FUNCTIONS.fullmatch(parts[-1]):
        parts.pop()
    return "/".join(parts)


def _without_repeat(parts: list[str]) -> list[str]:
    """A loop's gradient, and what the loop stores for it, repeat the loop's whole name inside its scope."""
    starts = (parts[:length] for length in range(1, min(len(parts) // 2, _DEEPEST) + 1))
    return next((start for start in starts if parts[: 2 * len(start)] == start * 2), parts)


def calling_layers(flows: Dataflows, root: Dataflow, scopes_of: Callable[[Dataflow], list[str]]) -> dict[str, str]:
    """By function, the layer that calls it, if just one node under the root does."""
    graph = flows.graph
    if not graph.all_functions:
        return {}
    bodies = list(walks.breadth_first([root], lambda flow: map(flows.__getitem__, flows.count_calls(flow.nodes))))
    callers = sum((flows.count_calls(flow.nodes) for flow in bodies), Counter[str]())
    layers: dict[str, str] = {}
    for flow in bodies:
        for node, scope in zip(flow.nodes, scopes_of(flow), strict=True):
            called_once = [name for name in graph.callees(node) if callers[name] == 1]
            layers |= {name: layer_in(scope, layers.get(flow.name or "", "")) for name in called_once}
    return layers
