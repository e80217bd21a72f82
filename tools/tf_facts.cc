// Reaches the parts of TensorFlow's registries that Python can't. Built and loaded by make_op_facts.py.
#include <string>

#include "tensorflow/compiler/tf2xla/resource_operation_table.h"
#include "tensorflow/compiler/tf2xla/xla_op_registry.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

static std::string result;

static const char* give(std::string text, size_t* size) {
  result = std::move(text);
  *size = result.size();
  return result.data();
}

// A serialized OpList, with the internal ops that dumps are full of.
extern "C" const char* all_ops(size_t* size) {
  tf::OpList ops;
  tf::OpRegistry::Global()->Export(/*include_internal=*/true, &ops);
  return give(ops.SerializeAsString(), size);
}

// A serialized KernelList, with XLA's kernels as those of the devices XLA_CPU_JIT and XLA_GPU_JIT.
extern "C" const char* all_kernels(size_t* size) {
  tf::XlaOpRegistry::RegisterCompilationKernels();
  return give(tf::GetAllRegisteredKernels().SerializeAsString(), size);
}

// The inputs whose values XLA needs in order to compile the op, separated by spaces.
extern "C" const char* constant_inputs(const char* op, size_t* size) {
  std::string names;
  for (const auto& name : *tf::XlaOpRegistry::CompileTimeConstantInputArgNames(op)) names += name + " ";
  return give(names, size);
}

extern "C" bool reads_only_shapes(const char* op) { return tf::XlaOpRegistry::IsMetadataOp(op); }

// What the op does and to which kind of resource, such as "read variable". Empty for other ops.
extern "C" const char* resource_use(const char* op, size_t* size) {
  const tf::XlaResourceOpInfo* info = tf::GetResourceOpInfoForOp(op);
  if (!info) return give("", size);
  using Access = tf::XlaResourceOpKind;
  using Kind = tf::XlaResourceKind;
  std::string access = info->kind() == Access::kRead ? "read" : info->kind() == Access::kWrite ? "write" : "update";
  Kind kind = info->resource_kind();
  return give(access + (kind == Kind::kVariable ? " variable" : kind == Kind::kStack ? " stack" : " array"), size);
}
