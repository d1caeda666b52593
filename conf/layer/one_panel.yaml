# All channels and many filters in one frame, on one phase panel and one camera. A reference tile gives the signed
# field, so the bias and the ReLU are electronic. It brings rig=example, unless another rig is picked.
defaults:
  - type: optical
  - slm: lcos_8bit
  - activation: relu
  - bias: additive
  - noise: none
  - _self_

layout: tiled
