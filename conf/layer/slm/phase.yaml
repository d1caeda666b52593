# A nematic panel with the polariser at 0°.
mode: phase
