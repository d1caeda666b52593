defaults:
  - type: optical
  - slm: complex
  - activation: relu
  - bias: additive
  - noise: none
