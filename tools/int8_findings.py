"""Puts the findings of `check --for tflite-int8` in the terms of the converter's answer."""

import re


def foreseen_float_ops(findings):
    """The TFLite ops that they say stay in float, in order. None if they say that the converter refuses."""
    if any(own.severity == "error" for own in findings):
        return None
    lists = (own.message.partition("TFLite's")[2] for own in findings if own.code == "stays-float")
    return sorted({op for text in lists for op in re.findall(r"\w+", text)})
