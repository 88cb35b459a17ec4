"""Running models: on the engines, as teachers, and layer by layer in Keras."""
