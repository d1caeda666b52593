# No bias.
name: none
