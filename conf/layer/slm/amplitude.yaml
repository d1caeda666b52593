# An intensity panel.
mode: amplitude
