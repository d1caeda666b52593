defaults:
  - type: optical
  - slm: complex
  - activation: sru
  - bias: additive
  - noise: none
