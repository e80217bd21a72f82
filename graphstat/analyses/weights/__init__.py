"""The values of a model's variables and constants: where they are, and their statistics."""
