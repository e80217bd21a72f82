"""A graph with its inputs resolved: the questions that can be asked of it, and the one way to edit it."""
