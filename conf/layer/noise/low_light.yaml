# The lab bench with very little light. The figures are illustrative.
defaults:
  - lab
  - _self_

photons: 30
