"""Validation of methods on cohorts."""
