# Full complex modulation.
mode: complex
