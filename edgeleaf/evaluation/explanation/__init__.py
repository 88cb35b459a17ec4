"""Which parts of a photo an answer rests on."""
