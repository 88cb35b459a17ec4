"""Choosing how far to compress a model."""
