"""The catalogue's names, for the places that must not wait for Keras to load."""

BUILT_IN = "mdcn"  # the one that ships with a trained head
NAMES = (BUILT_IN, "densenet121", "mobilenetv2", "mobilenetv3small")
