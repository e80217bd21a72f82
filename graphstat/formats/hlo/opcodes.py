"""The opcodes and attrs that graphstat knows."""

from graphstat.formats.names import kinds_by_name

# Those that StableHLO lacks, or means something else by.
OWN_KINDS = kinds_by_name("""
    acos acosh add-dependency=IdentityN asin asinh async=HloAsync atanh bitcast=HloBitcast broadcast=HloBroadcastInDim
    call=HloCall conditional=Case copy=Snapshot cosh domain=IdentityN dot=HloDotGeneral get-tuple-element=IdentityN
    opt-barrier=IdentityN parameter=IdentityN sinh tuple=IdentityN
""")
_SHARED = """
    abs add after-all all-gather all-reduce all-to-all and atan2 batch-norm-grad batch-norm-inference
    batch-norm-training bitcast-convert cbrt ceil cholesky clamp collective-broadcast collective-permute compare complex
    concatenate constant convert convolution cosine count-leading-zeros custom-call divide dynamic-reshape dynamic-slice
    dynamic-update-slice
    erf exponential exponential-minus-one fft floor fusion gather get-dimension-size imag infeed iota is-finite log
    log-plus-one logistic map maximum minimum mulhi multiply negate not or outfeed pad partition-id popcnt power
    ragged-all-to-all ragged-dot real recv reduce reduce-precision reduce-scatter reduce-window remainder replica-id
    reshape reverse rng rng-bit-generator rng-get-and-update-state round-nearest-afz round-nearest-even rsqrt scaled-dot
    scan scatter select select-and-scatter send set-dimension-size shift-left shift-right-arithmetic
    shift-right-logical sign sine slice sort sqrt stochastic-convert subtract tan tanh topk transpose triangular-solve
    while xor
"""
_PLAIN = frozenset({*OWN_KINDS, *_SHARED.split()})
_PAIRS = {
    f"{op}-{part}" for op in ("all-gather", "all-reduce", "collective-permute", "copy") for part in ("start", "done")
}
_PAIRS |= {"async-start", "async-update", "async-done", "send-done", "recv-done"}
OPCODES = (_PLAIN - {"async"}) | _PAIRS
ASYNC_SHORTHANDS = frozenset(f"{op}-{part}" for op in _PLAIN for part in ("start", "update", "done")) - _PAIRS
ATTRS = frozenset(
    """
    algorithm api_version async_execution_thread backend_config batch_group_count body branch_computations
    called_computations calls channel_id collapsed_slice_dims condition constrain_layout control-predecessors
    cross_program_prefetch_index custom_call_has_side_effect custom_call_target delta device_ids dim_labels dimensions
    direction distribution domain dynamic_slice_sizes epsilon exponent_bits false_computation feature_group_count
    feature_index fft_length fft_type frontend_attributes index index_vector_dim indices_are_sorted infeed_config
    inferred_dimension input_batching_dims inserted_window_dims iota_dimension is_associative is_composite
    is_host_transfer is_reverse is_stable k kind largest left_side lhs_batch_dims lhs_contracting_dims lhs_ragged_dims
    literal lower mantissa_bits num_carries offset_dims operand_batching_dims operand_layout_constraints
    operand_precision origin outfeed_config outfeed_shape output_to_operand_aliasing padding padding_type
    parameter_replication replica_groups result_accuracy rhs_batch_dims rhs_contracting_dims rhs_group_dims scatter
    scatter_dims_to_operand_dims scatter_indices_batching_dims schedule select sharding slice slice_sizes
    source_target_pairs sparsity start_index_map start_indices_batching_dims statistics to_apply transpose_a
    true_computation type unique_indices unit_diagonal update_window_dims use_global_device_ids window
    """.split()  # noqa: SIM905
)


def function_name(computation: str) -> str:
    """A graph takes an op with a function's name for a call of it, so a computation such as `add` keeps its `%`."""
    name = computation.removeprefix("%")
    return f"%{name}" if name in OPCODES else name
