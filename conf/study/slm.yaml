title: "Which panel to buy"
note: >-
  MNIST, one epoch, both layers SRU. Efficiency is the share of a layer's input light that reaches its detector;
  layer 2's includes the 1/32 that a passive combiner passes.
show_efficiency: true
train: [train=tuned]
rows:
  - label: "complex"
    train: optical/slm=complex
  - label: "phase"
    train: optical/slm=phase
  - label: "real"
    train: optical/slm=real
  - label: "amplitude"
    train: optical/slm=amplitude
  - label: "binary_phase"
    train: optical/slm=binary_phase
  - label: "binary_amplitude"
    train: optical/slm=binary_amplitude
  - label: "lcos_8bit"
    train: optical/slm=lcos_8bit
  - label: "dmd"
    train: optical/slm=dmd
  - label: "phase, Fourier weights"
    train: optical/slm=phase optical.weight_domain=fourier
