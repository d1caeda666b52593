"""A whole network: its settings, how it is built and trained, and how it is scored."""
