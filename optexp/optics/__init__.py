"""The physics, as functions on arrays. `settings`, `lut`, `geometry` and `layouts` need no Keras."""
