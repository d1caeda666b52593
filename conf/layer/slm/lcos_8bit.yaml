# An 8-bit phase-only LCoS panel. The figures are illustrative: replace them with your datasheet's.
mode: phase
bits: 8
crosstalk_px: 0.25
fill_factor: 0.93
zero_order: 0.02
resolution_px: [1920, 1080]
pitch_um: 8.0
frame_rate_hz: 60
pixels: square
