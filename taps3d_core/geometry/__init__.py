"""Meshes: their one in-memory form, what can be asked of it, and extraction from a field."""
