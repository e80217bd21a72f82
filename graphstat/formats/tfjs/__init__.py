"""A TF.js graph model: a GraphDef in protobuf's JSON form, with the weights in other files."""

import base64
import json
from typing import Any

from google.protobuf import json_format

from graphstat.errors import shorten
from graphstat.formats.reading import MAX_DEPTH, TOO_DEEP, Parsed, Refused, Unreadable
from graphstat.formats.source import Source
from graphstat.formats.tensorflow import schema
from graphstat.ir.graph import INITIALIZER

_NOT_A_GRAPH = "is JSON, but not a TF.js graph model: it has no modelTopology with nodes"
# The converter fuses some ops into ones that TensorFlow lacks.
_T = {"name": "T", "type": "type", "defaultValue": {"type": "DT_FLOAT"}}
_OWN_OPS = [
    {
        "name": "Prelu",
        "inputArg": [{"name": "x", "typeAttr": "T"}, {"name": "alpha", "typeAttr": "T"}],
        "outputArg": [{"name": "output", "typeAttr": "T"}],
        "attr": [_T],
    },
    {
        "name": "FusedDepthwiseConv2dNative",
        "inputArg": [
            *({"name": name, "typeAttr": "T"} for name in ("input", "filter")),
            {"name": "args", "typeAttr": "T", "numberAttr": "num_args"},
        ],
        "outputArg": [{"name": "output", "typeAttr": "T"}],
        "attr": [_T, {"name": "num_args", "type": "int"}],
    },
]


def read(source: Source) -> Parsed:
    data = source.read(0, source.size)
    try:
        model = json.loads(data.decode("utf-8-sig"), object_hook=_with_base64_strings)
        meta = _meta_graph(model).SerializeToString(deterministic=True)
        return Parsed("tfjs", "MetaGraphDef", meta, None, manifest=_get(model, "weightsManifest"))
    except json.JSONDecodeError as error:
        cut_off = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        reason = "the JSON is cut off" if cut_off else f"is not valid JSON: {error.msg}"
        raise Unreadable(reason, len(data) - len(error.doc[error.pos :].encode())) from None
    except UnicodeDecodeError as error:
        raise Unreadable("the text is not UTF-8; save it as UTF-8", error.start) from None
    except RecursionError:
        raise Refused(TOO_DEEP) from None
    except (json_format.ParseError, ValueError, TypeError) as error:
        if "too deep" in str(error):
            raise Refused(TOO_DEEP) from None
        raise Unreadable(f"is not a valid TF.js graph model: {shorten(str(error), 200)}") from None


def _meta_graph(model: object) -> schema.Message:
    topology = _get(model, "modelTopology")
    if _get(topology, "node") is None:
        raise Unreadable(_NOT_A_GRAPH)
    signature = _get(model, "signature") or _get(_get(model, "userDefinedMetadata"), "signature")
    wrapped = {"graphDef": topology, "signatureDef": {"serving_default": signature} if signature else {}}
    meta = _parsed({**wrapped, "metaInfoDef": {"strippedOpList": {"op": _OWN_OPS}}}, "MetaGraphDef")
    if initializer := _get(model, INITIALIZER):
        graph, functions = _parsed(initializer, "GraphDef"), meta.graph_def.library.function
        known = {function.signature.name for function in functions}
        functions.extend(function for function in graph.library.function if function.signature.name not in known)
        functions.add(signature={"name": INITIALIZER}, node_def=graph.node)
    return meta


def _parsed(value: Any, name: str) -> schema.Message:
    message = schema.message_class(name)()
    return json_format.ParseDict(value, message, ignore_unknown_fields=True, max_recursion_depth=MAX_DEPTH)


def _get(holder: object, key: str) -> Any:
    return holder.get(key) if isinstance(holder, dict) else None


def _with_base64_strings(holder: dict[str, Any]) -> dict[str, Any]:
    """Early converters wrote a string as a list of byte values."""
    for attr in holder["attr"].values() if isinstance(holder.get("attr"), dict) else ():
        if isinstance(_get(attr, "s"), list):
            attr["s"] = _as_base64(attr["s"])
        for key, field in (("list", "s"), ("tensor", "stringVal")):
            if isinstance(strings := _get(_get(attr, key), field), list):
                strings[:] = map(_as_base64, strings)
    return holder


def _as_base64(value: Any) -> Any:
    return base64.b64encode(bytes(value)).decode() if isinstance(value, list) else value
