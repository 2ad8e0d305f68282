"""The training loops that the backbone and the mappers share."""
