"""Around the compiler: what goes into an export, and what comes out."""
