title: "Trained on an ideal bench, against trained with the noise"
note: >-
  MNIST, one epoch, both layers phase-only SRU. Each seed's accuracy is the mean over 3 unseen devices.
train: [train=tuned]
rows:
  - label: "no noise"
  - label: "2 photons, trained ideal"
    evaluate: optical.noise.photons=2 devices=3
  - label: "2 photons, trained with it"
    train: optical.noise.photons=2 devices=3
  - label: "phase error 1 rad, trained ideal"
    evaluate: optical.noise.phase_error_rad=1 devices=3
  - label: "phase error 1 rad, trained with it"
    train: optical.noise.phase_error_rad=1 devices=3
  - label: "speckle 0.5, trained ideal"
    evaluate: optical.noise.speckle=0.5 devices=3
  - label: "speckle 0.5, trained with it"
    train: optical.noise.speckle=0.5 devices=3
  - label: "harsh, trained ideal"
    evaluate: optical/noise=harsh devices=3
  - label: "harsh, trained with it"
    train: optical/noise=harsh devices=3
