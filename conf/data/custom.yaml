# Set data.path: a folder of pictures for each class, an .npz file, a CSV file, or another form in docs/your-data.md.
name: custom
