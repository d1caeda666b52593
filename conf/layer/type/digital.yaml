# Keras's Conv2D.
name: digital
