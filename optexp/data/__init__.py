"""Images and labels: finding, reading, splitting and preparing them. Needs no Keras."""
