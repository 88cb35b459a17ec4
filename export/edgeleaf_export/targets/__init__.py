"""From a Graph to each engine's files. Every file takes uint8 [1, H, W, 3] and gives float probabilities."""

import edgeleaf_runtime  # noqa: F401  # turns telemetry off before LiteRT's schema is imported
