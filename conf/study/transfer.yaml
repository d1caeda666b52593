title: "Training through the optics, against moving a digital network's filters onto them"
note: >-
  MNIST, one epoch. Every row has the digital network's ReLU and bias, so only the way the filters are found
  differs.
train: [train=tuned]
rows:
  - label: "digital"
    train: layer1=digital layer2=digital
  - label: "complex: extracted from digital"
    train: layer1=digital layer2=digital
    evaluate: layer1/type=optical layer2/type=optical optical/slm=complex
  - label: "phase: extracted from digital"
    train: layer1=digital layer2=digital
    evaluate: layer1/type=optical layer2/type=optical optical/slm=phase
  - label: "phase: trained through the optics"
    train: layer1=relu_bias layer2=relu_bias optical/slm=phase
  - label: "real: extracted from digital"
    train: layer1=digital layer2=digital
    evaluate: layer1/type=optical layer2/type=optical optical/slm=real
  - label: "real: trained through the optics"
    train: layer1=relu_bias layer2=relu_bias optical/slm=real
  - label: "amplitude: extracted from digital"
    train: layer1=digital layer2=digital
    evaluate: layer1/type=optical layer2/type=optical optical/slm=amplitude
  - label: "amplitude: trained through the optics"
    train: layer1=relu_bias layer2=relu_bias optical/slm=amplitude
  - label: "binary_phase: extracted from digital"
    train: layer1=digital layer2=digital
    evaluate: layer1/type=optical layer2/type=optical optical/slm=binary_phase
  - label: "binary_phase: trained through the optics"
    train: layer1=relu_bias layer2=relu_bias optical/slm=binary_phase
  - label: "binary_amplitude: extracted from digital"
    train: layer1=digital layer2=digital
    evaluate: layer1/type=optical layer2/type=optical optical/slm=binary_amplitude
  - label: "binary_amplitude: trained through the optics"
    train: layer1=relu_bias layer2=relu_bias optical/slm=binary_amplitude
