"""What the name of a variable says of it."""

import re
from collections.abc import Collection

from graphstat.ops.families import SLOT_NAMES

_PARTITION = re.compile(r"/part_\d+")
_TF1_STATE = re.compile(rf"(?:/(?:{SLOT_NAMES})|\bbeta[12]_power)(?:_\d+)?$")
_STEP_COUNTER = re.compile(r"(?:^|/)iter(?:ations?)?$")
_KERAS_OPTIMIZERS = "ada(?:delta|factor|grad|max|m_?w?)|ftrl|lamb|lion|loss_scale_optimizer|muon|nadam|rm_?sprop|sgd"
_KERAS_STATE = re.compile(rf"(?:^|/)(?:{_KERAS_OPTIMIZERS})(?:_\d+)?/|^(?:iteration|learning_rate)$", re.IGNORECASE)
_TF_KERAS_SLOT = re.compile(r"(?:m|v|u|vhat|momentum|velocity|linear|average\w*|accumul\w+)/(.+)")
_NOT_TRAINED = re.compile(
    r"(?:moving|running)_(?:mean|var)|MovingAverage|(?:^|/)_?(?:states|\w*metrics)/"
    r"|(?:^|/)(?:count|total|mean|variance|(?:true|false)_(?:posi|nega)tives)(?:_\d+)?$"
)
_VARIANCE = re.compile(r"(?:^|[/.])(?:(?:moving|running)_var(?:iance)?|(?P<bare>(?:adapt_)?variance))(?:_\d+)?$")


def without_partition(name: str) -> str:
    """TF1 has a node for each partition of a variable, and one key for them all in a checkpoint."""
    return _PARTITION.sub("", name)


def optimizer_names(names: Collection[str]) -> set[str]:
    """TF1 names a slot after its variable. Keras counts steps, and puts the state under the optimizer's name."""
    every = set(names)
    state = set(filter(_TF1_STATE.search, every))
    if any(map(_STEP_COUNTER.search, every)):
        state.update(filter(_KERAS_STATE.search, every))
    if "iteration" in every:  # tf_keras, where a slot may have only its own name before its variable's
        state.update(name for name in every if (slot := _TF_KERAS_SLOT.match(name)) and slot[1] in every)
    return state


def is_named_as_untrained(name: str) -> bool:
    return _NOT_TRAINED.search(name) is not None


def is_named_as_variance(name: str, *, is_trainable: bool) -> bool:
    """A trained one that is just called a variance may be its logarithm."""
    found = _VARIANCE.search(name)
    return found is not None and not (found["bare"] and is_trainable)
