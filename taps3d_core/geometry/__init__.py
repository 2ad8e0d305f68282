"""Meshes: their one in-memory form, reading, writing and extraction from a field."""
