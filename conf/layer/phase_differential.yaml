# Two phase-only filters for each output, whose cameras' square roots are subtracted. The signed result is what
# lets a phase-only network match a digital one on harder data, such as Fashion-MNIST.
defaults:
  - type: optical
  - slm: phase
  - activation: magnitude
  - bias: additive
  - noise: none
  - _self_

differential: true
pixels: square
