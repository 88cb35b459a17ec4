"""Passes from graph to graph. They match patterns, never a layer's name or a model's identity."""
