"""Immutable values that describe a graph. Nothing here knows a file format."""
