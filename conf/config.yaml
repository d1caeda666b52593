# Row 8 of the paper's Table 1. A setting that no file names has the default given in docs/configuration.md.
defaults:
  - layer@layer1: phase_sru
  - layer@layer2: phase_sru_bias
  - data: mnist
  - model: paper
  - train: paper
  - _self_

seed: 0
