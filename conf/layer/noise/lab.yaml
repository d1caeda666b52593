# A well-aligned bench and a machine-vision camera. The figures are illustrative.
phase_error_rad: 0.05
amplitude_error: 0.02
phase_gain_error: 0.02
crosstalk_error: 0.05
channel_phase_rad: 0.1
shift_px: 0.05
defocus_rad: 0.1
aberration_rad: 0.05
scale_error: 0.0003
rotation_rad: 0.0003
beam_falloff: 0.03
flicker_rad: 0.02
speckle: 0.01
photons: 10700
read_noise_e: 2.4
camera_bits: 12
