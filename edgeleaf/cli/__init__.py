"""The command line: thin shells over edgeleaf.commands. Import heavy modules inside a command."""
