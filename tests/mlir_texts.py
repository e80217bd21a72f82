"""Small MLIR programs in several dialects, for the tests and as seeds for the fuzzer."""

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
  %0 = "tfl.conv_2d"(%arg0, %k, %b) {fused_activation_function = "RELU"} : (!input, !filter, tensor<4xf32>) -> tensor<?x8x8x4xf32>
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
ALL = EXECUTOR, LOOP, TFG, TFLITE, DEVICE
