"""The accuracy gate, and its statistics."""
