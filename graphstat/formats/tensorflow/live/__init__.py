"""TensorFlow's own objects, in a process that has TensorFlow already. Nothing here imports it."""
