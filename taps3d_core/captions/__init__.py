"""Pseudo captions (Sec. 3.3)."""
