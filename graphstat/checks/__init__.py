"""What can be wrong with a graph. Each check is a function that yields findings."""
