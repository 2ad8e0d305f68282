"""Judges of generated shapes."""
