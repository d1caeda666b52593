# An ideal real-axis modulator, from −1 to +1.
mode: real
