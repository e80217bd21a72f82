"""TFLite's flatbuffers. docs/tflite.md says how one becomes a Graph."""
