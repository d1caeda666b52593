title: "Max pooling against the average that a blur or binned pixels give"
note: >-
  MNIST, one epoch.
train: [train=tuned]
rows:
  - label: "digital, max"
    train: layer1=digital layer2=digital model.pooling=max
  - label: "digital, average"
    train: layer1=digital layer2=digital model.pooling=average
  - label: "phase-only, max"
    train: model.pooling=max
  - label: "phase-only, average"
    train: model.pooling=average
