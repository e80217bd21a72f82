module @a_inference_convnet_988__.7 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func private @max_F32.2(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.maximum %arg0, %arg1 : tensor<f32>
    return %0 : tensor<f32>
  }
  func.func private @max_F32.4(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.maximum %arg0, %arg1 : tensor<f32>
    return %0 : tensor<f32>
  }
  func.func private @region_0.5(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.maximum %arg0, %arg1 : tensor<f32>
    return %0 : tensor<f32>
  }
  func.func private @region_1.6(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.add %arg0, %arg1 : tensor<f32>
    return %0 : tensor<f32>
  }
  func.func @main(%arg0: tensor<1x28x28x1xf32>, %arg1: tensor<3x3x1x8xf32>, %arg2: tensor<8xf32>, %arg3: tensor<3x3x8x16xf32>, %arg4: tensor<16xf32>, %arg5: tensor<784x10xf32>, %arg6: tensor<10xf32>) -> tensor<1x10xf32> {
    %0 = stablehlo.reshape %arg0 : (tensor<1x28x28x1xf32>) -> tensor<1x28x28x1xf32>
    %1 = stablehlo.reshape %arg1 : (tensor<3x3x1x8xf32>) -> tensor<3x3x1x8xf32>
    %2 = stablehlo.convolution(%0, %1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x28x28x1xf32>, tensor<3x3x1x8xf32>) -> tensor<1x28x28x8xf32>
    %3 = stablehlo.reshape %arg2 : (tensor<8xf32>) -> tensor<8xf32>
    %4 = stablehlo.broadcast_in_dim %3, dims = [3] : (tensor<8xf32>) -> tensor<1x28x28x8xf32>
    %5 = stablehlo.add %2, %4 : tensor<1x28x28x8xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1x28x28x8xf32>
    %7 = stablehlo.maximum %5, %6 : tensor<1x28x28x8xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %8 = "stablehlo.reduce_window"(%7, %cst_0) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %38 = stablehlo.maximum %arg7, %arg8 : tensor<f32>
      stablehlo.return %38 : tensor<f32>
    }) : (tensor<1x28x28x8xf32>, tensor<f32>) -> tensor<1x14x14x8xf32>
    %9 = stablehlo.reshape %arg3 : (tensor<3x3x8x16xf32>) -> tensor<3x3x8x16xf32>
    %10 = stablehlo.convolution(%8, %9) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x14x14x8xf32>, tensor<3x3x8x16xf32>) -> tensor<1x14x14x16xf32>
    %11 = stablehlo.reshape %arg4 : (tensor<16xf32>) -> tensor<16xf32>
    %12 = stablehlo.broadcast_in_dim %11, dims = [3] : (tensor<16xf32>) -> tensor<1x14x14x16xf32>
    %13 = stablehlo.add %10, %12 : tensor<1x14x14x16xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<1x14x14x16xf32>
    %15 = stablehlo.maximum %13, %14 : tensor<1x14x14x16xf32>
    %cst_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %16 = "stablehlo.reduce_window"(%15, %cst_2) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %38 = stablehlo.maximum %arg7, %arg8 : tensor<f32>
      stablehlo.return %38 : tensor<f32>
    }) : (tensor<1x14x14x16xf32>, tensor<f32>) -> tensor<1x7x7x16xf32>
    %17 = stablehlo.reshape %16 : (tensor<1x7x7x16xf32>) -> tensor<1x784xf32>
    %18 = stablehlo.reshape %arg5 : (tensor<784x10xf32>) -> tensor<784x10xf32>
    %19 = stablehlo.dot %17, %18, precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<1x784xf32>, tensor<784x10xf32>) -> tensor<1x10xf32>
    %20 = stablehlo.transpose %19, dims = [0, 1] : (tensor<1x10xf32>) -> tensor<1x10xf32>
    %21 = stablehlo.reshape %arg6 : (tensor<10xf32>) -> tensor<10xf32>
    %22 = stablehlo.broadcast_in_dim %21, dims = [1] : (tensor<10xf32>) -> tensor<1x10xf32>
    %23 = stablehlo.add %20, %22 : tensor<1x10xf32>
    %cst_3 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %24 = stablehlo.reduce(%23 init: %cst_3) applies stablehlo.maximum across dimensions = [1] : (tensor<1x10xf32>, tensor<f32>) -> tensor<1xf32>
    %25 = stablehlo.reshape %24 : (tensor<1xf32>) -> tensor<1x1xf32>
    %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<1x1xf32>
    %27 = stablehlo.reshape %26 : (tensor<1x1xf32>) -> tensor<1xf32>
    %28 = stablehlo.broadcast_in_dim %27, dims = [0] : (tensor<1xf32>) -> tensor<1x10xf32>
    %29 = stablehlo.subtract %23, %28 : tensor<1x10xf32>
    %30 = stablehlo.exponential %29 : tensor<1x10xf32>
    %cst_4 = stablehlo.constant dense<-0.000000e+00> : tensor<f32>
    %31 = stablehlo.reduce(%30 init: %cst_4) applies stablehlo.add across dimensions = [1] : (tensor<1x10xf32>, tensor<f32>) -> tensor<1xf32>
    %32 = stablehlo.reshape %31 : (tensor<1xf32>) -> tensor<1x1xf32>
    %33 = stablehlo.broadcast_in_dim %32, dims = [0, 1] : (tensor<1x1xf32>) -> tensor<1x1xf32>
    %34 = stablehlo.reshape %33 : (tensor<1x1xf32>) -> tensor<1xf32>
    %35 = stablehlo.broadcast_in_dim %34, dims = [0] : (tensor<1xf32>) -> tensor<1x10xf32>
    %36 = stablehlo.divide %30, %35 : tensor<1x10xf32>
    %37 = stablehlo.reshape %36 : (tensor<1x10xf32>) -> tensor<1x10xf32>
    return %37 : tensor<1x10xf32>
  }
}
