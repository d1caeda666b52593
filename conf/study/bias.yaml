title: "Which bias"
note: >-
  One epoch, both layers phase-only SRU with that bias.
train: [train=tuned]
rows:
  - label: "MNIST: none"
    train: optical/bias=none
  - label: "MNIST: additive"
    train: optical/bias=additive
  - label: "MNIST: attenuator"
    train: optical/bias=attenuator
  - label: "MNIST: dc"
    train: optical/bias=dc
  - label: "Fashion-MNIST: none"
    train: data=fashion_mnist optical/bias=none
  - label: "Fashion-MNIST: additive"
    train: data=fashion_mnist optical/bias=additive
  - label: "Fashion-MNIST: attenuator"
    train: data=fashion_mnist optical/bias=attenuator
  - label: "Fashion-MNIST: dc"
    train: data=fashion_mnist optical/bias=dc
