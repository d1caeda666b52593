title: "Adding channels as fields, against adding them as intensities"
note: >-
  Rows 3 and 6 of Table 1 under the paper's protocol, with layer 2's sum and gain changed. The paper reports
  that the intensity sum does not converge.
train: [layer1=real_bias]
rows:
  - label: "complex: coherent"
    train: layer2=sru
  - label: "complex: intensity"
    train: layer2=sru layer2.channel_sum=intensity
    seeds: [0]
  - label: "complex: intensity, gain=1"
    train: layer2=sru layer2.channel_sum=intensity layer2.gain=1
    seeds: [0]
  - label: "phase-only: coherent"
    train: layer2=phase_sru
  - label: "phase-only: coherent, gain=1"
    train: layer2=phase_sru layer2.gain=1
  - label: "phase-only: intensity"
    train: layer2=phase_sru layer2.channel_sum=intensity
    seeds: [0]
  - label: "phase-only: intensity, gain=1"
    train: layer2=phase_sru layer2.channel_sum=intensity layer2.gain=1
    seeds: [0]
