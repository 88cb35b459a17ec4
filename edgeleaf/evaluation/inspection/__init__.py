"""What a set of photos or a package holds, and what is wrong with it."""
