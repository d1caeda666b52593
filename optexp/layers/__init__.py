"""The Keras layer round the physics: its weights and state, freezing and saving."""
