"""What is computed from a graph: a folder for each analysis."""
