"""How much arithmetic a graph does."""
