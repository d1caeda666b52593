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
  - label: "faults 11: measured"
    measure: rig=virtual rig.faults_seed=11 devices=1
  - label: "faults 11: calibrated"
    calibrate: rig=virtual rig.faults_seed=11
    measure: devices=1
  - label: "faults 11: calibrated and adapted"
    calibrate: rig=virtual rig.faults_seed=11
    adapt: data.train_size=1000 devices=1
  - label: "faults 12: measured"
    measure: rig=virtual rig.faults_seed=12 devices=1
  - label: "faults 12: calibrated"
    calibrate: rig=virtual rig.faults_seed=12
    measure: devices=1
  - label: "faults 12: calibrated and adapted"
    calibrate: rig=virtual rig.faults_seed=12
    adapt: data.train_size=1000 devices=1
  - label: "faults 13: measured"
    measure: rig=virtual rig.faults_seed=13 devices=1
  - label: "faults 13: calibrated"
    calibrate: rig=virtual rig.faults_seed=13
    measure: devices=1
  - label: "faults 13: calibrated and adapted"
    calibrate: rig=virtual rig.faults_seed=13
    adapt: data.train_size=1000 devices=1
