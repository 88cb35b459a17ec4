"""Each paper's figure beside ours. See docs/models.md."""
