title: "Simulated, measured, calibrated and adapted, on the virtual rig"
note: >-
  Fashion-MNIST, on the same 2,000 test images throughout. One tiled network of 8 and 16 filters, with pooling between
  them, trained with lab noise. Each fault seed is another bench. Adapting takes 1,000 training images. No physical bench was used.
seeds: [0]
train: >-
  data=fashion_mnist data.val_size=2000 optical=one_panel optical/noise=lab rig=virtual
  layer1.filters=8 layer2.filters=16 layer1.pool=max train=tuned train.epochs=6
rows:
  - label: "simulated, with no noise"
    evaluate: optical/noise=none
  - label: "no faults: measured"
    measure: rig=virtual optical/noise=none
  - label: "faults 21: measured"
    measure: rig=virtual rig.faults_seed=21 devices=1
  - label: "faults 21: calibrated"
    calibrate: rig=virtual rig.faults_seed=21
    measure: devices=1
  - label: "faults 21: calibrated and adapted"
    calibrate: rig=virtual rig.faults_seed=21
    adapt: data.train_size=1000 devices=1
  - label: "faults 22: measured"
    measure: rig=virtual rig.faults_seed=22 devices=1
  - label: "faults 22: calibrated"
    calibrate: rig=virtual rig.faults_seed=22
    measure: devices=1
  - label: "faults 22: calibrated and adapted"
    calibrate: rig=virtual rig.faults_seed=22
    adapt: data.train_size=1000 devices=1
  - label: "faults 23: measured"
    measure: rig=virtual rig.faults_seed=23 devices=1
  - label: "faults 23: calibrated"
    calibrate: rig=virtual rig.faults_seed=23
    measure: devices=1
  - label: "faults 23: calibrated and adapted"
    calibrate: rig=virtual rig.faults_seed=23
    adapt: data.train_size=1000 devices=1
