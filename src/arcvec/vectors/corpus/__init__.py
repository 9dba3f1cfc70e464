"""A corpus as integer arrays on disk."""
