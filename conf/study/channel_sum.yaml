title: "Adding channels as fields, against adding them as intensities"
note: >-
  Row 6 of Table 1 under the paper's protocol, with layer 2's sum and gain changed. The paper reports that the
  intensity sum does not converge.
train: [layer1=real_bias, layer2=phase_sru]
rows:
  - label: "coherent"
  - label: "coherent, gain=1"
    train: layer2.gain=1
  - label: "intensity"
    train: layer2.channel_sum=intensity
    seeds: [0]
  - label: "intensity, gain=1"
    train: layer2.channel_sum=intensity layer2.gain=1
    seeds: [0]
