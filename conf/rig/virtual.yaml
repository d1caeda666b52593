# A small bench in continuous optics, to try `measure`, `calibrate` and `adapt` on. With the 8 µm pixels of
# lcos_8bit, one period of the spectrum covers 398.6 of them. `rig.faults_seed=7` gives it hidden faults.
wavelength_nm: 532
f1_mm: 82
f2_mm: 41
input:
  resolution_px: [320, 256]
  pitch_um: 13.68
  frame_rate_hz: 60
  bits: 8
  contrast: 1000
camera:
  resolution_px: [768, 768]
  pitch_um: 3.42
  read_px: 1  # of each sample's 2×2
  frame_rate_hz: 75
devices:
  driver: virtual
  settle_s: 0
  stale_frames: 0
  timeout_s: 600
