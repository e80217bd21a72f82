"""What is in a TensorFlow graph file, without TensorFlow. The public names are those in `graphstat.__all__`."""

from importlib import import_module
from typing import TYPE_CHECKING

from graphstat.version import __version__ as __version__

if TYPE_CHECKING:
    from graphstat.api import *  # noqa: F403
else:
    # Imported on first use, so that the command line starts quickly.
    def __getattr__(name: str) -> object:
        if name == "__all__" or (not name.startswith("__") and name in import_module("graphstat.api").__all__):
            return getattr(import_module("graphstat.api"), name)
        raise AttributeError(f"module 'graphstat' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*import_module("graphstat.api").__all__, "__version__"]
