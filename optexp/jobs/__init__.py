"""One way to run jobs, for `train`, `evaluate` and `study`."""
