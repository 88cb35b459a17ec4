"""Pretrained networks, from a photo to pooled features."""
