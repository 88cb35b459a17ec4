"""The apps that carry a package."""
