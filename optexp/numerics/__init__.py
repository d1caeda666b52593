"""Array arithmetic and random draws on any Keras back end. No physics."""
