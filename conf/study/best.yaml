title: "The best recipe for several epochs"
note: >-
  One seed each, with a combiner. Phase-only rows have point pixels, and the others square ones. The lab rows are the mean of
  5 unseen devices.
seeds: [0]
train: [train=tuned]
rows:
  - label: "MNIST: digital, 8 epochs"
    train: train.jitter_px=1 layer1=digital layer2=digital train.epochs=8
  - label: "MNIST: phase-only, 8 epochs"
    train: train.jitter_px=1 train.epochs=8
  - label: "MNIST: lcos_8bit and lab, 2 epochs"
    train: train.jitter_px=1 optical/slm=lcos_8bit optical/noise=lab devices=5 train.epochs=2
  - label: "Fashion-MNIST: digital, 8 epochs"
    train: data=fashion_mnist layer1=digital layer2=digital train.epochs=8
  - label: "Fashion-MNIST: phase-only, 8 epochs"
    train: data=fashion_mnist train.epochs=8
  - label: "Fashion-MNIST: phase_differential, 8 epochs"
    train: data=fashion_mnist optical=phase_differential train.epochs=8
  - label: "Fashion-MNIST: lcos_8bit and lab, 2 epochs"
    train: data=fashion_mnist optical/slm=lcos_8bit optical/noise=lab devices=5 train.epochs=2
