"""A package's files, and its report."""
