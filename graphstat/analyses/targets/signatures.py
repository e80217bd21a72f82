"""Which of a model's signatures a tool takes, when it isn't told."""

from graphstat.graph.signatures import public_signatures
from graphstat.ir.graph import Graph, SavedFunction, Signature

DEFAULT_KEY = "serving_default"


def of_tf2onnx(graph: Graph) -> list[Signature]:
    """The one that was exported first, and of a TF1 model all. People name the default one, so it counts too."""
    public = public_signatures(graph)
    first = next(iter(_functions(graph)), None)
    return [signature for signature in public if first is None or signature.key in (DEFAULT_KEY, first)]


def of_tfjs(graph: Graph) -> list[Signature]:
    """Without a default one, the converter has to be given any of the others."""
    public = public_signatures(graph)
    return [signature for signature in public if signature.key == DEFAULT_KEY] or public


def function_of(graph: Graph, signature: Signature) -> SavedFunction | None:
    """None unless the model is TF2's."""
    return _functions(graph).get(signature.key)


def _functions(graph: Graph) -> dict[str, SavedFunction]:
    """By the signature's key, in the order of the export."""
    prefix = "signatures."
    saved = (own for own in graph.saved_functions if own.path.startswith(prefix) and own.name in graph.function_by_name)
    return {own.path.removeprefix(prefix): own for own in saved}
