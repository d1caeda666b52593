title: "Four ways to add channels: accuracy against frames per image"
note: >-
  The paper's two layers, one seed each. Rows with lab noise have square pixels, and are the mean of 5 unseen devices.
  The intensity sum has flawless phase-only optics and point pixels, which is its best case. Two epochs of it or of the
  combiner take longer than eight of a tiled network. Only the combiner needs more than one panel and one camera.
seeds: [0]
train: [train=tuned]
rows:
  - label: "MNIST: digital, 8 epochs"
    train: train.jitter_px=1 layer1=digital layer2=digital train.epochs=8
  - label: "MNIST: combiner, lcos_8bit and lab, 2 epochs"
    train: train.jitter_px=1 optical/slm=lcos_8bit optical/noise=lab devices=5 train.epochs=2
  - label: "MNIST: intensity sum, flawless, 2 epochs"
    train: train.jitter_px=1 layer2=phase_sru layer2.channel_sum=intensity train.epochs=2
  - label: "MNIST: tiled, lcos_8bit and lab, 8 epochs"
    train: train.jitter_px=1 optical=one_panel optical/noise=lab devices=5 train.epochs=8
  - label: "MNIST: the same weights on dmd"
    train: train.jitter_px=1 optical=one_panel optical/noise=lab devices=5 train.epochs=8
    evaluate: optical/slm=dmd
  - label: "Fashion-MNIST: digital, 8 epochs"
    train: data=fashion_mnist layer1=digital layer2=digital train.epochs=8
  - label: "Fashion-MNIST: combiner, lcos_8bit and lab, 2 epochs"
    train: data=fashion_mnist optical/slm=lcos_8bit optical/noise=lab devices=5 train.epochs=2
  - label: "Fashion-MNIST: intensity sum, flawless, 2 epochs"
    train: data=fashion_mnist layer2=phase_sru layer2.channel_sum=intensity train.epochs=2
  - label: "Fashion-MNIST: tiled, lcos_8bit and lab, 8 epochs"
    train: data=fashion_mnist optical=one_panel optical/noise=lab devices=5 train.epochs=8
  - label: "Fashion-MNIST: the same weights on dmd"
    train: data=fashion_mnist optical=one_panel optical/noise=lab devices=5 train.epochs=8
    evaluate: optical/slm=dmd
