# Chosen on 10,000 held-out training images of MNIST and of Fashion-MNIST (data.holdout=10000).
optimizer: adam
learning_rate: 0.004
schedule: cosine
epochs: 1
batch_size: 64
kernel_initializer: lecun_normal
start_rms: 0.3
label_smoothing: 0.1
feature_dropout: 0.1
dense_dropout: 0.25
