"""Fitting the unconditional generator."""
