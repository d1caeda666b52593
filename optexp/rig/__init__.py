"""From a trained network to a bench: the frames for its panels, and what else it needs."""
