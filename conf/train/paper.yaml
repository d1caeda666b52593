# The paper names no optimiser. Its network is Keras's old MNIST example, which trained like this.
optimizer: adadelta
learning_rate: 1.0
epochs: 1
batch_size: 128
feature_dropout: 0.25
dense_dropout: 0.5
