defaults:
  - type: optical
  - slm: phase
  - activation: sru
  - bias: none
  - noise: none
