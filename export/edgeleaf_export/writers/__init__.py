"""From a Graph to each engine's files. Every file takes uint8 [1, H, W, 3] and gives float probabilities."""
