# A micromirror array. The figures are illustrative: replace them with your datasheet's.
mode: binary_amplitude
fill_factor: 0.92
resolution_px: [1024, 768]
pitch_um: 13.68
frame_rate_hz: 32552
pixels: square
