"""The runtime beside the usual hand-written code, on the same model."""
