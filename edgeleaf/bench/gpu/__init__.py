"""This machine's GPU, through whichever engines can reach it."""
