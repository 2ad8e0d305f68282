"""The built-in procedural collection."""
