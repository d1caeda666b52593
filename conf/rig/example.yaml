# A bench that a lab could build. The figures are illustrative: replace them with your own.
# With the 8 µm pixels of lcos_8bit, one period of the spectrum covers 972.2 of them.
wavelength_nm: 532
f1_mm: 200
f2_mm: 100
input:
  resolution_px: [1024, 768]
  pitch_um: 13.68
  frame_rate_hz: 60
  bits: 8
  contrast: 1000
camera:
  resolution_px: [2448, 2048]
  pitch_um: 3.42
  read_px: 1  # of each sample's 2×2
  frame_rate_hz: 75
