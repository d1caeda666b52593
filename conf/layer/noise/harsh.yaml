# A hasty alignment, scattering optics and a poor camera. The figures are illustrative.
phase_error_rad: 0.6
amplitude_error: 0.2
phase_gain_error: 0.1
crosstalk_error: 0.2
channel_phase_rad: 0.7
shift_px: 0.8
defocus_rad: 1.0
flicker_rad: 0.2
speckle: 0.25
photons: 80
read_noise_e: 5
camera_bits: 6
