defaults:
  - type: digital
  - slm: complex
  - activation: relu
  - bias: additive
  - noise: none
