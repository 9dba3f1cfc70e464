"""Parsing in shards, which workers annotate and write side by side. Joined, they are the one-file output."""
