"""Fitting the backbone and the text mappers."""
