"""A model that its user trained elsewhere."""
