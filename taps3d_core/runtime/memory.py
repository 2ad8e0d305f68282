"""A setting for whole programs, which the library leaves to its caller."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def keep_freed_memory() -> None:
    """glibc hands each large array back to the kernel, and faulting its pages in again can be a quarter of a step."""
    if platform.libc_ver()[0] == "glibc":
        for setting, value in ((M_TRIM_THRESHOLD, 1 << 29), (M_MMAP_THRESHOLD, 1 << 25), (M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(setting, value)
