title: "Phase levels: trained with them, against quantised afterwards"
note: >-
  MNIST, one epoch, both layers phase-only SRU.
train: [train=tuned]
rows:
  - label: "continuous"
  - label: "1-bit, quantised afterwards"
    evaluate: optical.slm.bits=1
  - label: "1-bit, trained with it"
    train: optical.slm.bits=1
  - label: "2-bit, quantised afterwards"
    evaluate: optical.slm.bits=2
  - label: "2-bit, trained with it"
    train: optical.slm.bits=2
  - label: "3-bit, quantised afterwards"
    evaluate: optical.slm.bits=3
  - label: "3-bit, trained with it"
    train: optical.slm.bits=3
  - label: "4-bit, quantised afterwards"
    evaluate: optical.slm.bits=4
  - label: "4-bit, trained with it"
    train: optical.slm.bits=4
  - label: "5-bit, quantised afterwards"
    evaluate: optical.slm.bits=5
  - label: "5-bit, trained with it"
    train: optical.slm.bits=5
  - label: "6-bit, quantised afterwards"
    evaluate: optical.slm.bits=6
  - label: "6-bit, trained with it"
    train: optical.slm.bits=6
  - label: "7-bit, quantised afterwards"
    evaluate: optical.slm.bits=7
  - label: "7-bit, trained with it"
    train: optical.slm.bits=7
  - label: "8-bit, quantised afterwards"
    evaluate: optical.slm.bits=8
  - label: "8-bit, trained with it"
    train: optical.slm.bits=8
