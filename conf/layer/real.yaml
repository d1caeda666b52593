defaults:
  - type: optical
  - slm: complex
  - activation: real
  - bias: none
  - noise: none
