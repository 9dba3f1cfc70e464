"""A small neural network with its training; knows nothing of language."""
