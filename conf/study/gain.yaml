title: "Automatic gain against the bare filter, on rows 6 to 8 of Table 1"
note: >-
  The paper's protocol. gain=1 is set on the phase-only layers.
rows:
  - label: "row 6, gain=auto"
    train: layer1=real_bias layer2=phase_sru
    published: 0.9717
  - label: "row 6, gain=1"
    train: layer1=real_bias layer2=phase_sru layer2.gain=1
    published: 0.9717
  - label: "row 7, gain=auto"
    train: layer1=real_bias layer2=phase_sru_bias
    published: 0.9737
  - label: "row 7, gain=1"
    train: layer1=real_bias layer2=phase_sru_bias layer2.gain=1
    published: 0.9737
  - label: "row 8, gain=auto"
    train: layer1=phase_sru layer2=phase_sru_bias
    published: 0.9683
  - label: "row 8, gain=1"
    train: layer1=phase_sru layer2=phase_sru_bias optical.gain=1
    published: 0.9683
