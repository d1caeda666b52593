defaults:
  - type: optical
  - slm: phase
  - activation: sru
  - bias: additive
  - noise: none
