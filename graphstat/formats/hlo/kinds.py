"""What each opcode does, in the common form. Most are StableHLO's ops under another spelling."""

from collections.abc import Sequence

from graphstat.formats.hlo.attrs import in_common_form, manual_devices
from graphstat.formats.hlo.opcodes import OPCODES, OWN_KINDS
from graphstat.formats.hlo.syntax import Form
from graphstat.formats.stablehlo import kinds as stablehlo
from graphstat.ir.attrs import Attrs, text
from graphstat.ir.graph import CommonForm, TensorType

RESULT_READERS = frozenset({"all-gather-done", "async-done", "collective-permute-done"})
"""Each takes the second element of its start's tuple."""
_OWN = OWN_KINDS | dict.fromkeys((*RESULT_READERS, "all-reduce-done", "async-update"), "IdentityN")
_OWN |= dict.fromkeys(("copy-done", "recv-done", "send-done"), "HloAsyncDone")
# By how a custom call's target starts.
_LIBRARY_CALLS = {
    "__cublas$gemm": "HloDotGeneral",
    "__cublas$lt$matmul": "HloDotGeneral",
    "__cudnn$convForward": "HloConvolution",
    "__cudnn$convBiasActivationForward": "HloConvolution",
    "__cudnn$convBackwardInput": "HloConvolutionOfInputGradient",
    "__cudnn$convBackwardFilter": "HloConvolutionOfFilterGradient",
    "__cudnn$fmha": "HloAttention",
    "__onednn$convolution": "HloConvolution",
    "TopK": "HloTopK",
}
# Shardy's, around the part of a program that is written for one shard.
_SHARD_BOUNDARIES = {"xla.sdy.GlobalToLocalShape": "devices_entered", "xla.sdy.LocalToGlobalShape": "devices_left"}


def common_form(form: Form, attrs: Attrs, types: Sequence[TensorType], meshes: str) -> CommonForm:
    """An opcode that is newer than ours keeps its name."""
    if form.opcode not in OPCODES:
        return CommonForm(form.opcode)
    opcode, target = form.opcode.removesuffix("-start"), text(attrs.get("custom_call_target")) or ""
    if target in _SHARD_BOUNDARIES:
        devices = manual_devices(form.attrs.get("frontend_attributes", ""), meshes)
        return CommonForm("ShardBoundary", {_SHARD_BOUNDARIES[target]: devices})
    return CommonForm(_kind(opcode, target, attrs, types), dict(in_common_form(opcode, form.attrs)))


def _kind(opcode: str, target: str, attrs: Attrs, types: Sequence[TensorType]) -> str:
    if target and (found := [kind for start, kind in _LIBRARY_CALLS.items() if target.startswith(start)]):
        return found[0]
    if opcode in _OWN:
        return "If" if "then_branch" in attrs else _OWN[opcode]
    if opcode == "constant" and "value" not in attrs:
        return "HloTupleConstant"
    spelled = {"comparison_direction": attrs.get("direction"), "call_target_name": target.encode()}
    return stablehlo.kind_of(opcode.replace("-", "_"), spelled, types)
