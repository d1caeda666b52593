# A 4f correlator.
name: optical
