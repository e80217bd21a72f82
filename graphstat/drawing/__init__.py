"""Folds a graph into boxes and arrows that a person can read."""
