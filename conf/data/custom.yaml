# Set data.path: a folder of images per class, a Keras-style .npz, or a folder of IDX files.
name: custom
