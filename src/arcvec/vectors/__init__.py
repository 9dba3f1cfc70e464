"""Word vectors: queries, and the methods that learn them."""
