"""A model that its user trained elsewhere: its labels, how it wants its photos, and whether it works."""
