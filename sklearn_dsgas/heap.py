"""Keep freed memory between the steps of a loop."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MIB = 2**20


@contextmanager
def reused_heap() -> Iterator[None]:
    """Stop glibc from handing memory back after each step: faulting it in takes a fifth of one.

    Afterwards both thresholds stand where glibc itself puts them once large arrays have been
    freed. With other C libraries, this does nothing.
    """
    _set(_M_MMAP_THRESHOLD, 32 * _MIB)
    _set(_M_TRIM_THRESHOLD, 1024 * _MIB)
    try:
        yield
    finally:
        _set(_M_TRIM_THRESHOLD, 64 * _MIB)


def _set(parameter: int, value: int) -> None:
    if _GLIBC:
        _GLIBC.mallopt(parameter, value)
