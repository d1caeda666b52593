seed: 0
devices: 1
layer1:
  filters: 2
  kernel_size: [3, 3]
  strides: [1, 1]
  padding: valid
  slm:
    mode: phase
    bits: 8
    phase_range_rad: null
    lut: null
    lut_phase_unit: null
    macro_pixel: 1
    crosstalk_px: 0.25
    fill_factor: 0.93
    zero_order: 0.02
    input_bits: null
    frame_bits: null
    resolution_px: [1920, 1080]
    pitch_um: 8.0
    frame_rate_hz: 60.0
  noise: {phase_error_rad: 0.0, amplitude_error: 0.0, phase_gain_error: 0.0, crosstalk_error: 0.0,
    channel_phase_rad: 0.0, shift_px: 0.0, defocus_rad: 0.0, aberration_rad: 0.0,
    scale_error: 0.0, rotation_rad: 0.0, beam_falloff: 0.0, flicker_rad: 0.0, speckle: 0.0,
    speckle_grain_px: 0.0, photons: null, read_noise_e: 0.0, camera_bits: null}
  activation: relu
  bias: additive
  channel_sum: coherent
  differential: false
  gain: auto
  grid: null
  weight_domain: spatial
  pixels: square
  layout: tiled
  hologram: {fill: 0.35, light_share: null, steps: 40}
  pool: none
  norm: batch
  rectifier: auto
  type: optical
  trainable: true
layer2:
  filters: 2
  kernel_size: [3, 3]
  strides: [1, 1]
  padding: valid
  slm:
    mode: phase
    bits: 8
    phase_range_rad: null
    lut: null
    lut_phase_unit: null
    macro_pixel: 7
    crosstalk_px: 0.25
    fill_factor: 0.93
    zero_order: 0.02
    input_bits: null
    frame_bits: null
    resolution_px: [1920, 1080]
    pitch_um: 8.0
    frame_rate_hz: 60.0
  noise: {phase_error_rad: 0.0, amplitude_error: 0.0, phase_gain_error: 0.0, crosstalk_error: 0.0,
    channel_phase_rad: 0.0, shift_px: 0.0, defocus_rad: 0.0, aberration_rad: 0.0,
    scale_error: 0.0, rotation_rad: 0.0, beam_falloff: 0.0, flicker_rad: 0.0, speckle: 0.0,
    speckle_grain_px: 0.0, photons: null, read_noise_e: 0.0, camera_bits: null}
  activation: sru
  bias: additive
  channel_sum: coherent
  differential: false
  gain: auto
  grid: null
  weight_domain: spatial
  pixels: square
  layout: separate
  hologram: {fill: 0.35, light_share: null, steps: 200}
  pool: average
  norm: none
  rectifier: auto
  type: optical
  trainable: true
rig:
  wavelength_nm: 532.0
  f1_mm: 14.0
  f2_mm: 7.0
  input:
    resolution_px: [1024, 768]
    pitch_um: 13.68
    sample_px: 1
    frame_rate_hz: 60.0
    bits: 8
    binary: false
    contrast: 1000.0
  camera:
    resolution_px: [2448, 2048]
    pitch_um: 3.42
    read_px: 1
    frame_rate_hz: 75.0
  calibration:
    scale: 1.01
    rotation_rad: 0.005
    axis_px: [1.5, -0.5]
    aberration_rad:
    - [0.0, 0.0, 0.3]
    - [0.0, -0.2, 0.0]
    - [0.1, 0.0, 0.0]
    input_reach: 20
    beam:
    - [0.0, 0.05]
    - [-0.03, 0.0]
    input_phase_rad:
    - [0.0, 0.0]
    - [0.0, 0.2]
    camera_map:
    - [-2.0, 0.01, 1223.0]
    - [0.01, 2.0, 1023.0]
data:
  name: mnist
  path: null
  train_size: 64
  val_size: 10
  holdout: null
  test_share: null
  split_seed: 0
  image_size: [8, 8]
  full_scale: null
  encoding: amplitude
model: {pooling: none, head: global_average, dense_units: 128}
train: {optimizer: adam, learning_rate: 0.004, schedule: cosine, epochs: 1, batch_size: 64,
  kernel_initializer: lecun_normal, start_rms: 0.3, label_smoothing: 0.1, weight_decay: 0.0,
  feature_dropout: 0.1, dense_dropout: 0.25, jitter_px: 0, flip: false}
