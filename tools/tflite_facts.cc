// Asks which ops the Select TF ops library of TFLite has. Built and loaded by make_target_facts.py.
#include <string>

namespace tflite::flex {
bool IsAllowlistedFlexOp(const std::string& op);  // its header isn't in the wheel
}

extern "C" bool is_select_tf_op(const char* op) { return tflite::flex::IsAllowlistedFlexOp(op); }
