"""Fitting models to photos."""
