"""Bytes to documents and arrays, and back."""
