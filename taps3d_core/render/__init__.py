"""Cameras, the rasteriser and everything drawn with it."""
