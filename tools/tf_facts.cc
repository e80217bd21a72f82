// Reaches the parts of TensorFlow's registries that Python can't. Built and loaded by make_op_facts.py.
#include <string>

#include "tensorflow/core/framework/op.h"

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
