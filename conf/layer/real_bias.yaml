defaults:
  - type: optical
  - slm: complex
  - activation: real
  - bias: additive
  - noise: none
