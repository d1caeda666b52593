"""Finished work: a run's files, the MLflow store, and runs side by side."""
