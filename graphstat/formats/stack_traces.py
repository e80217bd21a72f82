"""Which frame of a stack trace is in the user's own code."""

import re
from collections.abc import Iterable

_NOT_THE_USERS = re.compile(
    r"(^|/)(tensorflow(_core|_estimator)?/(python|lite|contrib)|(tf_)?keras/src|jax/_src)/"
    r"|-packages/((tf_)?keras|jax|flax|absl|IPython|ipykernel)/"
    r"|/lib/python[0-9.]+/(?!\w+-packages/)"  # the standard library
    r"|__autograph_generated_file|^<frozen |^$"
)


def users_line(frames: Iterable[tuple[str, int | str]]) -> str | None:
    """As `file:line`. The frames are files and lines, the innermost first."""
    own = (f"{file}:{line}" for file, line in frames if not _NOT_THE_USERS.search(file.replace("\\", "/")))
    return next(own, None)
