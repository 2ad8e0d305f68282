"""The most that one model may hold. Each is checked before the memory for it is taken."""

LIMITS = {
    "bytes in a file": 500_000_000,
    "triangles": 5_000_000,
    "nodes": 1_000_000,
    "pixels in a texture": 16_384**2,
    "bytes once unpacked": 2_000_000_000,
}


class MeshError(ValueError):
    """A file that cannot be used. Other files can go on."""


def check_limit(count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise ValueError(f"it has {count:,} {what}, and the limit is {LIMITS[what]:,}")
