# γ·u, with γ in [0, 1] for each filter.
name: attenuator
