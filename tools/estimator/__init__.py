"""Fit and score the shipped sex model: `python -m tools.estimator.build`."""
