"""How well models and packages classify labelled photos."""
