# A ferroelectric panel: +1 or −1.
mode: binary_phase
