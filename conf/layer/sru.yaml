defaults:
  - type: optical
  - slm: complex
  - activation: sru
  - bias: none
  - noise: none
