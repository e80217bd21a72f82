"""Clusters: those that a file records, and those that TensorFlow would make."""
