"""When a model should say that it is unsure, and how sure it may say it is."""
