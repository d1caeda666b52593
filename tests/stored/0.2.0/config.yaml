seed: 0
devices: 1
layer1:
  filters: 2
  kernel_size: [3, 3]
  strides: [1, 1]
  padding: valid
  slm: {mode: phase, bits: 6, phase_range_rad: null, lut: null, lut_phase_unit: null,
    macro_pixel: 1, crosstalk_px: 0.0, fill_factor: 1.0, zero_order: 0.0, input_bits: null,
    resolution_px: null, pitch_um: null, frame_rate_hz: null}
  noise: {phase_error_rad: 0.0, amplitude_error: 0.0, phase_gain_error: 0.0, channel_phase_rad: 0.0,
    shift_px: 0.0, defocus_rad: 0.0, flicker_rad: 0.0, speckle: 0.0, speckle_grain_px: 0.0,
    photons: null, read_noise_e: 0.0, camera_bits: null}
  activation: sru
  bias: none
  channel_sum: coherent
  differential: false
  gain: auto
  grid: null
  weight_domain: spatial
  type: optical
layer2:
  filters: 2
  kernel_size: [3, 3]
  strides: [3, 3]
  padding: valid
  slm: {mode: phase, bits: 6, phase_range_rad: null, lut: null, lut_phase_unit: null,
    macro_pixel: 1, crosstalk_px: 0.0, fill_factor: 1.0, zero_order: 0.0, input_bits: null,
    resolution_px: null, pitch_um: null, frame_rate_hz: null}
  noise: {phase_error_rad: 0.0, amplitude_error: 0.0, phase_gain_error: 0.0, channel_phase_rad: 0.0,
    shift_px: 0.0, defocus_rad: 0.0, flicker_rad: 0.0, speckle: 0.0, speckle_grain_px: 0.0,
    photons: null, read_noise_e: 0.0, camera_bits: null}
  activation: sru
  bias: additive
  channel_sum: coherent
  differential: false
  gain: auto
  grid: null
  weight_domain: spatial
  type: optical
data: {name: mnist, path: null, train_size: 3000, val_size: 40, holdout: null, test_share: null,
  split_seed: 0, image_size: null, encoding: amplitude}
model: {pooling: max, dense_units: 8}
train: {optimizer: adam, learning_rate: 0.004, schedule: cosine, epochs: 1, batch_size: 64,
  kernel_initializer: lecun_normal, start_rms: 0.3, label_smoothing: 0.1, feature_dropout: 0.1,
  dense_dropout: 0.25, jitter_px: 0}
