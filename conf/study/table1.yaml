title: "Table 1 of Birch et al.: MNIST after one epoch"
note: >-
  The paper leaves two things open. It names no optimiser: we use Adadelta at rate 1.0, as in the Keras
  example that its network comes from. It states no gain: we use gain=auto, which gives each layer
  its kernel's rms response.
seeds: [0, 1, 2]
rows:
  - label: 1. digital, digital
    train: [layer1=digital, layer2=digital]
    published: 0.9789
  - label: 2. real_bias, sru_bias
    train: [layer1=real_bias, layer2=sru_bias]
    published: 0.9710
  - label: 3. real_bias, sru
    train: [layer1=real_bias, layer2=sru]
    published: 0.9711
  - label: 4. real_bias, relu
    train: [layer1=real_bias, layer2=relu]
    published: 0.9653
  - label: 5. real_bias, relu_bias
    train: [layer1=real_bias, layer2=relu_bias]
    published: 0.9720
  - label: 6. real_bias, phase_sru
    train: [layer1=real_bias, layer2=phase_sru]
    published: 0.9717
  - label: 7. real_bias, phase_sru_bias
    train: [layer1=real_bias, layer2=phase_sru_bias]
    published: 0.9737
  - label: 8. phase_sru, phase_sru_bias
    train: [layer1=phase_sru, layer2=phase_sru_bias]
    published: 0.9683
