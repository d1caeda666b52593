"""The physics, as functions on arrays. `settings`, `lut`, `geometry` and `footprint` need no Keras."""
