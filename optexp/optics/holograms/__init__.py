"""Tiled layers: what a hologram should do, what it does, and fitting the one to the other."""
