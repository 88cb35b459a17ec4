"""Plain Keras 3 models. Each takes 0-255 RGB and normalises it itself."""
