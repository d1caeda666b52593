# Micromirrors: 1 or 0.
mode: binary_amplitude
