"""Putting outputs in place: whole, at no other file's cost, and with nothing private in them."""
