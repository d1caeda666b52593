# u + b. Before a camera, this takes a coherent reference beam.
name: additive
