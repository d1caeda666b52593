defaults:
  - type: optical
  - slm: complex
  - activation: relu
  - bias: none
  - noise: none
