"""How each row that is not an edgeleaf package is made. Every recipe runs in a process of its own."""
