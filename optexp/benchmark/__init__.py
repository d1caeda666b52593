"""`optexp bench`."""
