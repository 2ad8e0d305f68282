"""Randomness that depends on names rather than on order, process or platform."""

import hashlib

import numpy as np


def stable_hash(*keys: object) -> int:
    """Hash the keys' text to 63 bits."""
    digest = hashlib.blake2b("\0".join(map(str, keys)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def rng_for(*keys: object) -> np.random.Generator:
    return np.random.default_rng(stable_hash(*keys))
