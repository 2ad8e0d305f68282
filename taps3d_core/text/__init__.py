"""CLIP and pseudo captions (Sec. 3.3)."""
