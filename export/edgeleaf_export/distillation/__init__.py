"""Winning accuracy back by training towards a teacher's answers."""
