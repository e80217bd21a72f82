"""What the name of a variable says of it."""

import re
from collections.abc import Collection

from graphstat.registry.families import SLOT_NAMES

_PARTITION = re.compile(r"/part_\d+")
_TF1_STATE = re.compile(rf"(?:/(?:{SLOT_NAMES})|\bbeta[12]_power)(?:_\d+)?$")
_STEP_COUNTER = re.compile(r"(.+)/(?:iter|iterations?)")
_NOT_TRAINED = re.compile(
    r"(?:moving|running)_(?:mean|var)|MovingAverage|(?:^|/)_?(?:states|\w*metrics)/"
    r"|(?:^|/)(?:count|total|mean|variance|(?:true|false)_(?:posi|nega)tives)(?:_\d+)?$"
)
_VARIANCE = re.compile(r"(?:^|[/.])(?:(?:moving|running)_var(?:iance)?|(?P<bare>(?:adapt_)?variance))(?:_\d+)?$")


def without_partition(name: str) -> str:
    """TF1 has a node for each partition of a variable, and one key for them all in a checkpoint."""
    return _PARTITION.sub("", name)


def optimizer_names(names: Collection[str]) -> set[str]:
    """TF1 names a slot after its variable. Keras keeps an optimizer's variables in the scope of its step counter."""
    scopes = {counter[1] for name in names if (counter := _STEP_COUNTER.fullmatch(name))}
    starts = tuple(f"{scope}/" for scope in scopes)
    return {name for name in names if name.startswith(starts) or _TF1_STATE.search(name)}


def is_named_as_untrained(name: str) -> bool:
    return _NOT_TRAINED.search(name) is not None


def is_named_as_variance(name: str, *, is_trainable: bool) -> bool:
    """A trained one that is just called a variance may be its logarithm."""
    found = _VARIANCE.search(name)
    return found is not None and not (found["bare"] and is_trainable)
