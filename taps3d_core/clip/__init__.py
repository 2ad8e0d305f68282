"""The frozen text and image model."""
