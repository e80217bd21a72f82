"""What people do about the ops that most often stop a compiler or a converter."""

import re

from graphstat.targets.site import Obstacle

_ADVICE = {
    r"Erfc?": "If it is from GELU, use tf.nn.gelu in float32.",
    r"(Static)?Regex\w+|String\w+|AsString|Substr|Unicode\w+|ReduceJoin": "Prepare the text outside the model.",
    r"(Mutable)?HashTable\w*|LookupTable\w+": "Look up outside the model, or use tf.gather on a dense table.",
    r"(De|En)code(Jpeg|Png|Gif|Bmp|Image|Wav|Raw)|Parse\w*Example\w*": "Export a signature that takes plain tensors.",
    r"(Eager)?PyFunc\w*": "Write that step with TensorFlow ops.",
    r"Print(V2)?": "Remove tf.print before you export.",
    r"ResizeBicubic|ResizeArea|ScaleAndTranslate": "Resize with the bilinear or nearest method, without antialias.",
    r"(Sparse)?Segment(Sum|Prod|Min|Max|Mean)": "Use tf.math.unsorted_segment_* with a fixed number of segments.",
    r"CudnnRNN\w*": "Load the weights into a plain LSTM or GRU, and export that.",
    r"\w+Dataset\w*|Iterator\w*": "Run the input pipeline outside the model.",
    r"\w*Random\w+|\w*TruncatedNormal": "Export with training=False, or pass the random numbers in.",
    r"(Stateless)?Case": "Use nested tf.cond in place of tf.switch_case.",
    r"(Ref)?(Switch|Merge|Enter|Exit|NextIteration)|LoopCond": "Export with TF2's control flow, as If and While.",
    r"Bucketize": "Compare with the boundaries, and sum the results.",
    r"\w+Grad(V\d)?|ResourceApply\w+": "Export the forward pass alone.",
}


def advice(obstacle: Obstacle) -> str | None:
    operation = obstacle.flow.operations[obstacle.number]
    if obstacle.code == "unsupported-type" and any(dtype.name == "string" for dtype in operation.ports.dtypes):
        return "Work on strings outside this part, and pass it numbers."
    if obstacle.code not in ("unsupported-op", "select-tf-op", "cpu-fallback"):
        return None
    return next((text for pattern, text in _ADVICE.items() if re.fullmatch(pattern, operation.node.op)), None)
