"""Small MLIR programs in several dialects, for the tests and as seeds for the fuzzer."""

import re

EXECUTOR = r"""
// %9 = "tf.NotAnOp"()
func.func @main(%arg0: tensor<?x3xf32> loc("x"), %v: tensor<!tf_type.resource<tensor<3x2xf32>>>) -> tensor<?x2xf32> {
  %0 = tf_executor.graph {
    %w, %c = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<3x2xf32>>>) -> tensor<3x2xf32>
    %y, %c1 = tf_executor.island(%c) wraps "tf.MatMul"(%arg0, %w) {device = "/gpu:0", note = "// \22%1 = tf.Add"}
        : (tensor<?x3xf32>, tensor<3x2xf32>) -> tensor<?x2xf32> loc(#named)
    %p, %c2 = tf_executor.island wraps "tf.Const"() <{value = dense<true> : tensor<i1>}> : () -> tensor<i1>
    %s:3 = tf_executor.Switch %y, %p : tensor<?x2xf32>
    %m:3 = tf_executor.Merge %s#0, %s#1 : tensor<?x2xf32>
    tf_executor.fetch %m#0 : tensor<?x2xf32>
  }
  return %0 : tensor<?x2xf32>
}
#file = loc("model.py":3:1)
#named = loc(fused["MatMul:", callsite("dense/MatMul@main"(#file) at #file)])
"""
LOOP = """
module @jit_f {
  func.func public @main(%arg0: tensor<4x4xf32> {mhlo.sharding = "{devices=[3,1]<=[3]}"}) -> tensor<4xf32> {
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %0:2 = stablehlo.while(%i = %zero, %x = %arg0) : tensor<i32>, tensor<4x4xf32>
    cond {
      %n = stablehlo.constant dense<5> : tensor<i32>
      %1 = stablehlo.compare LT, %i, %n, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    } do {
      %one = stablehlo.constant dense<1> : tensor<i32>
      %1 = stablehlo.add %i, %one : tensor<i32>
      %2 = func.call @product(%x, %arg0) : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
      stablehlo.return %1, %2 : tensor<i32>, tensor<4x4xf32>
    }
    %cst = stablehlo.constant dense_resource<start> : tensor<f32>
    %3 = stablehlo.reduce(%0#1 init: %cst) applies stablehlo.add across dimensions = [0]
        : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32>
    return %3 : tensor<4xf32>
  }
  func.func private @product(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    return %0 : tensor<4x4xf32>
  }
}
{-# dialect_resources: { builtin: { start: "0x040000000000C03F" } } #-}
"""
TFG = """
tfg.graph #tf_type.version<producer = 42, min_consumer = 0> {
  %y, %ctl_1 = Tanh(%x) [%ctl] name("y") device("/cpu:0") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %x, %ctl = Placeholder name("x") {shape = #tf_type.shape<-1x4>, _output_shapes = [#tf_type.shape<-1x4>]} : () -> (tensor<*xf32>)
}
"""
TFLITE = """
!input = tensor<?x8x8x3x!quant.uniform<u8:f32, 0.5:3>>
!filter = tensor<4x3x3x3x!quant.uniform<i8<-127:127>:f32:0, {0.1,0.2,0.3,0.4}>>
func.func @main(%arg0: !input, %k: !filter, %b: tensor<4xf32>, %w: tensor<5x4xf32>) -> tensor<?x5xf32> {
  %0 = "tfl.conv_2d"(%arg0, %k, %b) {fused_activation_function = "RELU", padding = "SAME"} : (!input, !filter, tensor<4xf32>) -> tensor<?x8x8x4xf32>
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %1 = "tfl.mean"(%0, %axes) {keep_dims = false} : (tensor<?x8x8x4xf32>, tensor<2xi32>) -> tensor<?x4xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %2 = "tfl.fully_connected"(%1, %w, %none) : (tensor<?x4xf32>, tensor<5x4xf32>, none) -> tensor<?x5xf32>
  %3 = tfl.add %2, %2 {fused_activation_function = "RELU"} : tensor<?x5xf32>
  func.return %3 : tensor<?x5xf32>
}
"""
DEVICE = r"""
func.func @main(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %0:2 = tf_device.replicate([%a, %b] as %x: tensor<8xf32>) {n = 2 : i32} {
    %1 = "tf_device.cluster"() ({
      %2 = "tf.Tanh"(%x) {_XlaSharding = "\08\03\1A\02\02\01\22\02\00\01"} : (tensor<8xf32>) -> tensor<8xf32>
      %3 = "tf.Exp"(%2) : (tensor<8xf32>) -> tensor<8xf32>
      tf_device.return %3 : tensor<8xf32>
    }) {_replication_info = "tpu0"} : () -> tensor<8xf32>
    tf_device.return %1 : tensor<8xf32>
  }
  %4 = "tf_device.cluster_func"(%0#1) {func = @body} : (tensor<8xf32>) -> tensor<8xf32>
  return %4 : tensor<8xf32>
}
func.func private @body(%a: tensor<8xf32>) -> tensor<8xf32> {
  %0 = "tf.Neg"(%a) : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
"""
SHARDY = """
sdy.mesh @m = <["a"=2, "b"=4]>
sdy.mesh @"one d" = <[], device_ids=[3]>
func.func @main(%x: tensor<16x8xf32> {sdy.sharding = #sdy.sharding<@m, [{"a", "b"}, {}]>}, %u: tensor<16x8xf32> {sdy.sharding = #sdy.sharding<@m, [{"a"}, {}], unreduced={"b"}>}) -> tensor<16x8xf32> {
  %0 = sdy.all_gather [{"b"}, {}] %x out_sharding=<@m, [{"a"}, {}]> : tensor<16x8xf32>
  %1 = sdy.all_slice [{}, {"b"}] %0 out_sharding=<@m, [{"a"}, {"b"}]> : tensor<16x8xf32>
  %2 = sdy.all_to_all [{"b"}: 1->0] %1 out_sharding=<@m, [{"a", "b"}, {}]> : tensor<16x8xf32>
  %3 = sdy.collective_permute %2 out_sharding=<@m, [{"b", "a"}, {}]> : tensor<16x8xf32>
  %4 = sdy.reshard %3 <@m, [{"b":(1)2, ?}p1, {"b":(2)2}], replicated={"a"}> : tensor<16x8xf32>
  %5 = sdy.reduce_scatter [{}, {"b"}] %u out_sharding=<@m, [{"a"}, {"b"}]> : tensor<16x8xf32>
  %6 = sdy.all_reduce {"b"} %u out_sharding=<@m, [{"a"}, {}]> : tensor<16x8xf32>
  sdy.sharding_group %6 group_id=0 : tensor<16x8xf32>
  %7 = sdy.propagation_barrier %6 allowed_direction=BACKWARD : tensor<16x8xf32>
  %8 = sdy.constant {sdy.sharding = #sdy.sharding_per_value<[<@m, [{"b"}, {}]>]>} dense<1.0> : tensor<16x8xf32>
  %9 = stablehlo.add %7, %8 {sdy.sharding = #sdy.sharding_per_value<[<mesh<["q"=8]>, [{}, {"q"}]>]>} : tensor<16x8xf32>
  %10 = sdy.named_computation<"f">(%9) in_shardings=[<@m, [{"a"}, {}]>] out_shardings=[<@m, [{}, {"a"}]>] (%i: tensor<16x8xf32>) {
    %t = stablehlo.tanh %i : tensor<16x8xf32>
    sdy.return %t : tensor<16x8xf32>
  } : (tensor<16x8xf32>) -> tensor<16x8xf32>
  %11 = sdy.data_flow_edge %10 sharding=<@m, [{"a"}, {?}]> : tensor<16x8xf32>
  %12 = stablehlo.abs %11 {sdy.sharding = #sdy.sharding_per_value<[<@"one d", []>]>} : tensor<16x8xf32>
  return %12 : tensor<16x8xf32>
}
"""
SHARD_MAP = """
func.func @main(%x: tensor<?x16xf32>, %w: tensor<16x6xf32>) -> (tensor<?x6xf32>, tensor<16x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {}]>}) {
  %y = sdy.manual_computation(%x, %w) in_shardings=[<@mesh, [{"data"}, {"model"}]>, <@mesh, [{"model"}, {}]>] out_shardings=[<@mesh, [{"data"}, {}]>]
      manual_axes={"data", "model"} (%a: tensor<?x8xf32>, %b: tensor<8x6xf32>) {
    %part = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<?x8xf32>, tensor<8x6xf32>) -> tensor<?x6xf32>
    %sum = "stablehlo.all_reduce"(%part) <{replica_groups = dense<[[0, 1], [2, 3], [4, 5], [6, 7]]> : tensor<4x2xi64>}> ({
    ^bb0(%p: tensor<f32>, %q: tensor<f32>):
      %r = stablehlo.add %p, %q : tensor<f32>
      stablehlo.return %r : tensor<f32>
    }) : (tensor<?x6xf32>) -> tensor<?x6xf32>
    sdy.return %sum : tensor<?x6xf32>
  } : (tensor<?x16xf32>, tensor<16x6xf32>) -> tensor<?x6xf32>
  return %y, %w : tensor<?x6xf32>, tensor<16x6xf32>
}
sdy.mesh @mesh = <["data"=4, "model"=2]>
"""
BLOCKS = """
!matrix = tensor<4x8xf32>
!batch = !matrix
#count = 10 : i32
#ten = #count
#inside = affine_set<(i)[n] : (i>=0, n-i-1>=0)>
func.func @main(%x: !batch) -> !batch attributes {acme.where = #inside} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ten = arith.constant #ten
  cf.br ^test(%zero, %x : i32, !batch)
^test(%i: i32, %v: !batch):
  %more = arith.cmpi slt, %i, %ten : i32
  cf.cond_br %more, ^turn, ^done
^turn:
  %w = stablehlo.tanh %v : !batch
  %j = arith.addi %i, %one : i32
  cf.br ^test(%j, %w : i32, !batch)
^done:
  cf.switch %i : i32, [default: ^cheap, 1: ^dear(%v : !batch)]
^dear(%u: !batch):
  %twice = call @twice(%u) : (!batch) -> !batch
  return %twice : !batch
^cheap:
  %once = stablehlo.abs %v : !batch
  return %once : !batch
}
func.func private @twice(%a: !batch) -> !batch {
  %0 = stablehlo.negate %a : !batch
  %1 = stablehlo.negate %0 : !batch
  return %1 : !batch
}
"""
# A size after ~ is open, and is that number when the batch size is 5. With those numbers, StableHLO's verifier accepts it.
OPEN_SIZES = """
func.func @main(%x: tensor<~5x6xf32>, %image: tensor<~5x8x8x3xf32>, %ids: tensor<~5x1xi32>, %k: tensor<3x3x3x4xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %clamp = stablehlo.clamp %zero, %x, %zero : (tensor<f32>, tensor<~5x6xf32>, tensor<f32>) -> tensor<~5x6xf32>
  %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<~5x6xf32>) -> tensor<6x~5xf32>
  %gram = stablehlo.dot_general %x, %t, contracting_dims = [1] x [0] : (tensor<~5x6xf32>, tensor<6x~5xf32>) -> tensor<~5x~5xf32>
  %rows = "stablehlo.dot_general"(%t, %x) {dot_dimension_numbers=#stablehlo.dot<lhs_batching_dimensions=[1], rhs_batching_dimensions=[0], lhs_contracting_dimensions=[0], rhs_contracting_dimensions=[1]>} : (tensor<6x~5xf32>, tensor<~5x6xf32>) -> tensor<~5xf32>
  %both = stablehlo.concatenate %x, %x, dim = 0 : (tensor<~5x6xf32>, tensor<~5x6xf32>) -> tensor<~10x6xf32>
  %pad = stablehlo.pad %x, %zero, low = [1, 0], high = [-1, 0], interior = [2, 1] : (tensor<~5x6xf32>, tensor<f32>) -> tensor<~13x11xf32>
  %sum = stablehlo.reduce(%t init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<6x~5xf32>, tensor<f32>) -> tensor<~5xf32>
  %conv = stablehlo.convolution(%image, %k) dim_numbers = [0, b, 1, f]x[0, 1, i, o]->[b, f, 0, 1], window = {stride = [2, 1], pad = [[1, 2], [0, 0]], lhs_dilate = [3, 1]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<~5x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<8x4x~7x6xf32>
  %pool = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 2, 1>, padding = dense<[[2, 0], [0, 0]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) : (tensor<~5x6xf32>, tensor<f32>) -> tensor<~6x6xf32>
  %take = "stablehlo.gather"(%both, %ids) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 6>}> : (tensor<~10x6xf32>, tensor<~5x1xi32>) -> tensor<6x~5xf32>
  %bytes = stablehlo.bitcast_convert %x : (tensor<~5x6xf32>) -> tensor<~5x6x4xui8>
  %fft = stablehlo.fft %x, type = RFFT, length = [6] : (tensor<~5x6xf32>) -> tensor<~5x4xcomplex<f32>>
  %top, %where = chlo.top_k(%x, k = 2) : tensor<~5x6xf32> -> (tensor<~5x2xf32>, tensor<~5x2xi32>)
  %all = "stablehlo.all_gather"(%x) <{all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1, 2]]> : tensor<1x3xi64>}> : (tensor<~5x6xf32>) -> tensor<~15x6xf32>
  %pair = stablehlo.tuple %x, %t : tuple<tensor<~5x6xf32>, tensor<6x~5xf32>>
  %second = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<~5x6xf32>, tensor<6x~5xf32>>) -> tensor<6x~5xf32>

  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<~5x6xf32>) -> tensor<i32>
  %minus_three = stablehlo.constant dense<-3> : tensor<i32>
  %two = stablehlo.remainder %n, %minus_three : tensor<i32>
  %sign = stablehlo.sign %minus_three : tensor<i32>
  %three = stablehlo.subtract %two, %sign : tensor<i32>
  %n1 = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
  %two1 = stablehlo.broadcast_in_dim %two, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %three1 = stablehlo.reshape %three : (tensor<i32>) -> tensor<1xi32>
  %sizes = stablehlo.concatenate %two1, %n1, %three1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xi32>
  %last = stablehlo.slice %sizes [1:3] : (tensor<3xi32>) -> tensor<2xi32>
  %cube = stablehlo.dynamic_reshape %x, %sizes : (tensor<~5x6xf32>, tensor<3xi32>) -> tensor<~2x~5x~3xf32>
  %wide = stablehlo.dynamic_broadcast_in_dim %sum, %sizes, dims = [1] : (tensor<~5xf32>, tensor<3xi32>) -> tensor<~2x~5x~3xf32>
  %iota = stablehlo.dynamic_iota %last, dim = 0 : (tensor<2xi32>) -> tensor<~5x~3xi32>
  %ones = stablehlo.constant dense<1> : tensor<2xi32>
  %steps = stablehlo.constant dense<[3, 1]> : tensor<2xi32>
  %cut = stablehlo.real_dynamic_slice %x, %ones, %last, %steps : (tensor<~5x6xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<~2x~2xf32>
  %called = call @squash(%both) : (tensor<~10x6xf32>) -> tensor<~10x6xf32>
  return
}
func.func private @squash(%in: tensor<~10x6xf32>) -> tensor<~10x6xf32> {
  %out = stablehlo.tanh %in : tensor<~10x6xf32>
  return %out : tensor<~10x6xf32>
}
"""
STABLEHLO = re.sub(r"~\d+", "?", OPEN_SIZES)
ALL = EXECUTOR, LOOP, TFG, TFLITE, DEVICE, SHARDY, SHARD_MAP, BLOCKS, STABLEHLO

# As MLIR's lexer cuts text. A dialect's name must touch its `<`, a value its `#0`, and a resource block its braces.
_TOKEN = re.compile(
    r"""//.*|( "(?:[^"\\]|\\.)*" | \{-\# | \#-\} | -> | \.\.\. | [#!][\w$.]+< | %[\w$.-]+(?:\#\d+)? | [@^#!][\w$.-]+ | @"[^"]*"
    | (?<![\w?])0x[\dA-Fa-f]+(?![\w?]) | \d+(?:\.\d*(?:[eE][-+]?\d+)?)? | (?<=[\d?*])x | [\w$.]+ | \S )""",
    re.VERBOSE,
)


def respaced(text, rng):
    """The same tokens, with other white space and comments between them."""
    pieces = ["//\n"]
    for token in filter(None, _TOKEN.findall(text)):
        must_be_apart = re.match(r"[\w$.-][\w$.-]|[\w$.]\"|//", pieces[-1][-1] + token[0])
        gaps = [" ", " ", "  ", "\n", "\t", "\r\n  "] + [""] * (0 if must_be_apart else 6)
        pieces += [rng.choice(gaps) if rng.random() < 0.97 else " // %c = 1, x\n", token]
    return "".join(pieces)
