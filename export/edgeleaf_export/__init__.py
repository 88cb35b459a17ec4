"""The compiler: import, simplify, prune, equalize, quantize, write and check."""
