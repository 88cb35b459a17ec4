"""Structured pruning: smaller inputs, fewer blocks and narrower layers, refitted by least squares."""
