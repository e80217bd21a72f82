"""The shapes that a file records, and those that follow from them."""
