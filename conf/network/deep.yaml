# Six digital layers and their recipe, chosen on 5,000 held-out training images of CIFAR-10.
# `layers=one_panel`, or any other preset, puts the same shapes on optics.
defaults:
  - /layer@layer1: digital
  - /layer@layer2: digital
  - /layer@layer3: digital
  - /layer@layer4: digital
  - /layer@layer5: digital
  - /layer@layer6: digital
  - _self_

layer1: {filters: 32, padding: same, norm: batch, pool: max}
layer2: {filters: 64, padding: same, norm: batch}
layer3: {filters: 64, padding: same, norm: batch, pool: max}
layer4: {filters: 128, padding: same, norm: batch}
layer5: {filters: 128, padding: same, norm: batch, pool: max}
layer6: {filters: 128, padding: same, norm: batch}

model:
  pooling: none
  head: global_average

train:
  optimizer: adam
  learning_rate: 0.004
  schedule: cosine
  epochs: 18
  batch_size: 128
  label_smoothing: 0.1
  weight_decay: 0.05
  feature_dropout: 0
  jitter_px: 2
  flip: true
