title: "CIFAR-10: no convolution, two layers and six, digital and on one panel"
note: >-
  One seed each. The one-panel rows have lcos_8bit, the example rig and lab noise, and are the mean of 5 unseen devices.
  Other networks on real benches: Chang et al. (2018) measured 0.444, of a simulated 0.510. Xiang et al. measured 0.473 on
  meta-optics, of a simulated 0.756, and reached 0.704 by fine-tuning and 0.749 by distillation. Our rows are all simulated.
seeds: [0]
train: [data=cifar10]
rows:
  - label: "no convolution, 8 epochs"
    train: train=tuned train.epochs=8 train.flip=true layer1=none layer2=none
  - label: "two layers: digital, 8 epochs"
    train: train=tuned train.epochs=8 train.flip=true layer1=digital layer2=digital
  - label: "two layers: one panel, 8 epochs"
    train: train=tuned train.epochs=8 train.flip=true optical=one_panel optical/noise=lab devices=5
  - label: "six layers: digital, 18 epochs"
    train: network=deep
  - label: "six layers: one panel, 3 epochs more"
    train: network=deep
    fine_tune: layers=one_panel optical/noise=lab train.epochs=3 train.learning_rate=0.001 devices=5
