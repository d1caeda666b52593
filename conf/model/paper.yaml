pooling: max
dense_units: 128
