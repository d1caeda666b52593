title: "What square pixels cost a network trained on points, and what training with them wins back"
note: >-
  One seed each, with flawless optics. The camera averages the whole of each sample. MNIST is the paper's phase-only
  network for one epoch, and Fashion-MNIST is phase_differential for 8.
seeds: [0]
train: [train=tuned]
rows:
  - label: "Fashion-MNIST: digital"
    train: data=fashion_mnist train.epochs=8 layer1=digital layer2=digital
  - label: "Fashion-MNIST: trained and scored on squares"
    train: data=fashion_mnist train.epochs=8 optical=phase_differential
  - label: "Fashion-MNIST: trained and scored on points"
    train: data=fashion_mnist train.epochs=8 optical=phase_differential optical.pixels=point
  - label: "Fashion-MNIST: trained on points, scored on squares"
    train: data=fashion_mnist train.epochs=8 optical=phase_differential optical.pixels=point
    evaluate: optical.pixels=square
  - label: "MNIST: digital"
    train: layer1=digital layer2=digital
  - label: "MNIST: trained and scored on squares"
    train: optical.pixels=square
  - label: "MNIST: trained and scored on points"
  - label: "MNIST: trained on points, scored on squares"
    evaluate: optical.pixels=square
