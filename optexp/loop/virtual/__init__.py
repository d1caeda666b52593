"""A bench in continuous optics, on HCIPy. It shares no physics with the layer, so each checks the other."""
