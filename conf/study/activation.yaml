title: "Which read-out"
note: >-
  MNIST, one epoch, both layers phase-only with that read-out; layer 2 has an additive bias.
train: [train=tuned]
rows:
  - label: "real"
    train: optical/activation=real
  - label: "relu"
    train: optical/activation=relu
  - label: "sru"
    train: optical/activation=sru
  - label: "magnitude"
    train: optical/activation=magnitude
  - label: "differential magnitude"
    train: optical/activation=magnitude optical.differential=true
