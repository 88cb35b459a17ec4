"""Photos as the compiler sees them: samples, their altered views, and synthetic images."""
