module attributes {tf.versions = {bad_consumers = [], min_consumer = 0 : i32, producer = 2474 : i32}} {
  func.func @__inference_convnet_965(%arg0: tensor<1x28x28x1xf32> {tf._user_specified_name = "x"}, %arg1: tensor<3x3x1x8xf32> {tf._user_specified_name = "kernel1"}, %arg2: tensor<8xf32> {tf._user_specified_name = "bias1"}, %arg3: tensor<3x3x8x16xf32> {tf._user_specified_name = "kernel2"}, %arg4: tensor<16xf32> {tf._user_specified_name = "bias2"}, %arg5: tensor<784x10xf32> {tf._user_specified_name = "kernel3"}, %arg6: tensor<10xf32> {tf._user_specified_name = "bias3"}) -> tensor<1x10xf32> attributes {allow_soft_placement = false, tf.entry_function = {control_outputs = "", inputs = "x,kernel1,bias1,kernel2,bias2,kernel3,bias3", outputs = "identity_RetVal"}} {
    %cst = "tf.Const"() <{value = dense<[-1, 784]> : tensor<2xi32>}> {device = ""} : () -> tensor<2xi32>
    %0 = "tf.Conv2D"(%arg0, %arg1) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<1x28x28x1xf32>, tensor<3x3x1x8xf32>) -> tensor<1x28x28x8xf32>
    %1 = "tf.BiasAdd"(%0, %arg2) <{data_format = "NHWC"}> {device = ""} : (tensor<1x28x28x8xf32>, tensor<8xf32>) -> tensor<1x28x28x8xf32>
    %2 = "tf.Relu"(%1) {device = ""} : (tensor<1x28x28x8xf32>) -> tensor<1x28x28x8xf32>
    %3 = "tf.MaxPool"(%2) <{data_format = "NHWC", explicit_paddings = [], ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]}> {device = ""} : (tensor<1x28x28x8xf32>) -> tensor<1x14x14x8xf32>
    %4 = "tf.Conv2D"(%3, %arg3) <{data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true}> {device = ""} : (tensor<1x14x14x8xf32>, tensor<3x3x8x16xf32>) -> tensor<1x14x14x16xf32>
    %5 = "tf.BiasAdd"(%4, %arg4) <{data_format = "NHWC"}> {device = ""} : (tensor<1x14x14x16xf32>, tensor<16xf32>) -> tensor<1x14x14x16xf32>
    %6 = "tf.Relu"(%5) {device = ""} : (tensor<1x14x14x16xf32>) -> tensor<1x14x14x16xf32>
    %7 = "tf.MaxPool"(%6) <{data_format = "NHWC", explicit_paddings = [], ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]}> {device = ""} : (tensor<1x14x14x16xf32>) -> tensor<1x7x7x16xf32>
    %8 = "tf.Reshape"(%7, %cst) {device = ""} : (tensor<1x7x7x16xf32>, tensor<2xi32>) -> tensor<1x784xf32>
    %9 = "tf.MatMul"(%8, %arg5) <{grad_a = false, grad_b = false, transpose_a = false, transpose_b = false}> {device = ""} : (tensor<1x784xf32>, tensor<784x10xf32>) -> tensor<1x10xf32>
    %10 = "tf.AddV2"(%9, %arg6) {device = ""} : (tensor<1x10xf32>, tensor<10xf32>) -> tensor<1x10xf32>
    %11 = "tf.Softmax"(%10) {device = ""} : (tensor<1x10xf32>) -> tensor<1x10xf32>
    %12 = "tf.Identity"(%11) {device = ""} : (tensor<1x10xf32>) -> tensor<1x10xf32>
    return %12 : tensor<1x10xf32>
  }
}
