# A hasty alignment, scattering optics and a poor camera. The figures are illustrative.
phase_error_rad: 0.4
amplitude_error: 0.1
phase_gain_error: 0.1
channel_phase_rad: 0.5
shift_px: 0.3
defocus_rad: 0.5
flicker_rad: 0.1
speckle: 0.15
photons: 100
read_noise_e: 5
camera_bits: 6
