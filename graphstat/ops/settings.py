"""Which attr values are known to be settings of an op, and so may be shown to others. Any other may hold weights."""

import re

from graphstat.ir.attrs import AttrValue
from graphstat.ir.tensor import Tensor
from graphstat.ops.ops import op_spec

MAX_INTEGERS = 8
"""Enough for a shape or a list of axes."""
INDEX_DTYPES = ("int32", "int64")

_SETTING_KEYS = re.compile(
    r"_class|(\w*_)?(name|key|device)s?|container|token|api_implements|_gradient_op_type"  # names
    r"|[\w.]*[sS]harding\w*|topology|device_assignment|config_proto"  # placement
    r"|\w*dimension_numbers|precision_config|template|placeholder|pooling_ratio|area_range|aspect_ratio_range"
)
_SHORT_TEXT = re.compile(rb"[ -~\t\n]{0,200}")
_WORD = re.compile(rb"[A-Za-z]{0,30}[0-9]{0,9}[A-Za-z]{0,30}")
_FRACTION = re.compile(rb"[0-9]\.[0-9]")


def is_setting(op: str, key: str, value: AttrValue) -> bool:
    """A function's attrs are not looked into."""
    items = value if isinstance(value, tuple) else (value,)
    if any(isinstance(item, Tensor) for item in items):
        return isinstance(value, Tensor) and value.dtype in INDEX_DTYPES and (value.size or 0) <= MAX_INTEGERS
    if _SETTING_KEYS.fullmatch(key):
        return True
    if any(isinstance(item, bytes) for item in items):
        return _is_plain_text(b" ".join(item for item in items if isinstance(item, bytes)))
    if any(isinstance(item, float) for item in items):
        return len(items) == 1
    integers = sum(isinstance(item, int) for item in items)
    return integers <= MAX_INTEGERS or op_spec(op) is not None


def _is_plain_text(text: bytes) -> bool:
    """Words and a few whole numbers, as in an equation or a layout. No encoding of weights looks like that."""
    if not _SHORT_TEXT.fullmatch(text) or _FRACTION.search(text) or b"dense<" in text:
        return False
    tokens = re.findall(rb"[A-Za-z0-9]+", text)
    return all(map(_WORD.fullmatch, tokens)) and sum(token.isdigit() for token in tokens) <= 2 * MAX_INTEGERS
